/* Keeps the runtime's callbacks on that some client needs, and no others. Agent's thread only. */
#ifndef CORSCOPE_AGENT_SESSION_EVENT_MASK_H
#define CORSCOPE_AGENT_SESSION_EVENT_MASK_H

#include "agent/core/client.h"

/* Asks for what these clients need, apart from exceptions. Returns NULL, or why it cannot. */
const char *event_mask_apply(client_set set);

/* Exceptions come through their guard, once the collectors have started or stopped. */
void event_mask_apply_exceptions(client_set set, bool process_is_running);

/*
 * For a running process: lists its threads, unless the mask has not changed since the last time in
 * a way that calls for it. That waits for a suspension whose start we were not told of.
 */
void event_mask_catch_up(void);

#endif
