/* Evaluates --when on a probe's variables. */
#ifndef CORSCOPE_AGENT_COLLECTORS_WATCH_CONDITION_EVAL_H
#define CORSCOPE_AGENT_COLLECTORS_WATCH_CONDITION_EVAL_H

#include "agent/collectors/watch/frame.h"
#include "agent/core/client.h"

#include <stdatomic.h>

enum probe_point { AT_START, AT_RETURN, AT_THROW };

/* The first comparison that made no sense for a call, such as that of a string with a number. */
struct condition_fault {
    atomic_bool taken;
    atomic_bool ready;
    struct buffer text;
};

/* Uses the frame's `call.memory` and `missing_types`. */
enum truth probe_condition(const struct condition *condition, struct condition_fault *fault,
                           struct probe_frame *frame, const struct site *site,
                           enum probe_point point);

/* Agent's thread only. */
void condition_fault_write(struct condition_fault *fault, struct client *client);

#endif
