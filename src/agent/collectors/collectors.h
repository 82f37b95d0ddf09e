/* Runs the collectors that each client's settings turn on. collector.h says what each step is. */
#ifndef CORSCOPE_AGENT_COLLECTORS_COLLECTORS_H
#define CORSCOPE_AGENT_COLLECTORS_COLLECTORS_H

#include "agent/collectors/collector.h"

void collectors_add_callbacks(ICorProfilerCallbackVtbl *vtbl);

/* From the callback, inside the session. */
void collectors_take_event(struct runtime_event event);

/* The rest is for the agent's thread. */
struct event_mask collectors_events(const struct client *client);
void collectors_start(struct client *client);
uint64_t collectors_poll(struct client *client);

/* For all clients. False if a stack captured before the call may still be waiting. */
bool collectors_flush(void);

void collectors_checkpoint(client_set set);
void collectors_hold(struct definition_table *definitions);

void collectors_end_part(struct client *client);
bool collectors_are_midway(const struct client *client);
void collectors_begin_part(struct client *client, uint64_t time);

/* Clients leave in these steps. Their last flush comes between the first and the second. */
void collectors_stop(client_set set);
void collectors_unsubscribe(client_set set);
void collectors_release(client_set set);

#endif
