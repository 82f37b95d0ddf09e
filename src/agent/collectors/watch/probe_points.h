/* What a probe does at each moment of a call: judges it, reads its values, and has it shown. */
#ifndef CORSCOPE_AGENT_COLLECTORS_WATCH_PROBE_POINTS_H
#define CORSCOPE_AGENT_COLLECTORS_WATCH_PROBE_POINTS_H

#include "agent/collectors/watch/condition_eval.h"

/* Unless it is done, it is called again once it has what it needs. */
enum probe_answer { PROBE_DONE, PROBE_NEEDS_LAYOUTS, PROBE_NEEDS_HANDLE };

typedef enum probe_answer probe_handler(struct probe_frame *frame, const struct site *site,
                                        enum probe_point point);

probe_handler handle_enter; /* sets `has_call`, unless the call is of no further interest */
probe_handler handle_leave;
probe_handler handle_complete; /* an async call, in its last step */
probe_handler handle_pass;     /* a line */

#endif
