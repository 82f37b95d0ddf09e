/* What a probe does at each moment of a call: judges it, reads its values, and has it shown. */
#ifndef CORSCOPE_AGENT_COLLECTORS_WATCH_PROBE_POINTS_H
#define CORSCOPE_AGENT_COLLECTORS_WATCH_PROBE_POINTS_H

#include "agent/collectors/watch/condition_eval.h"

/* Unless it is done, it is called again once it has what it needs. */
enum probe_answer { PROBE_DONE, PROBE_NEEDS_LAYOUTS, PROBE_NEEDS_HANDLE };

typedef enum probe_answer moment_handler(struct probe_frame *frame, const struct site *site,
                                         enum moment moment);

moment_handler moment_enter; /* sets `has_call`, unless the call is of no further interest */
moment_handler moment_leave;
moment_handler moment_complete; /* an async call, in its last step */
moment_handler moment_pass;     /* a line */

#endif
