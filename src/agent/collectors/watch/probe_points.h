/* What a probe does at each point of a call: test the condition, read values and send the hit. */
#ifndef CORSCOPE_AGENT_COLLECTORS_WATCH_PROBE_POINTS_H
#define CORSCOPE_AGENT_COLLECTORS_WATCH_PROBE_POINTS_H

#include "agent/collectors/watch/condition_eval.h"

/* A handler that needs something is called again once that is available. */
enum probe_answer { PROBE_DONE, PROBE_NEEDS_LAYOUTS, PROBE_NEEDS_HANDLE };

typedef enum probe_answer probe_handler(struct probe_frame *frame, const struct site *site,
                                        enum probe_point point);

probe_handler handle_enter; /* sets `has_call`, unless the call is of no further interest */
probe_handler handle_leave;
probe_handler handle_complete; /* for an async call, in its last step */
probe_handler handle_pass;     /* for a line */

#endif
