/* Turns on exactly those runtime callbacks that some client needs. Agent's thread only. */
#ifndef CORSCOPE_AGENT_SESSION_EVENT_MASK_H
#define CORSCOPE_AGENT_SESSION_EVENT_MASK_H

#include "agent/core/client.h"

/* Asks for what these clients need, apart from exceptions. Returns NULL, or why it cannot. */
const char *event_mask_apply(client_set set);

/* Switches exception callbacks through their guard. Call it after collectors start or stop. */
void event_mask_apply_exceptions(client_set set, bool process_is_running);

/*
 * Lists the threads of a running process, if thread or suspension callbacks were turned on since
 * the last listing. The listing also waits out any suspension whose start we missed.
 */
void event_mask_catch_up(void);

#endif
