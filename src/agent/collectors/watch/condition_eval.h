/* Evaluates --when on a probe's variables. */
#ifndef CORSCOPE_AGENT_COLLECTORS_WATCH_CONDITION_EVAL_H
#define CORSCOPE_AGENT_COLLECTORS_WATCH_CONDITION_EVAL_H

#include "agent/collectors/watch/frame.h"

enum probe_point { AT_START, AT_RETURN, AT_THROW };

/* Uses the frame's `call.memory` and `missing_types`. */
enum truth probe_condition(const struct condition *condition, struct probe_frame *frame,
                           const struct site *site, enum probe_point point);

/* Agent's thread only. Notes the first time that the condition made no sense for a call. */
void probe_condition_write_fault(void);
void probe_condition_clear(void);

#endif
