/*
 * Starts and stops what the collectors of events share: the event queue, aggregates, symbols,
 * stacks and per-thread state.
 */
#ifndef CORSCOPE_AGENT_EVENTS_EVENTS_H
#define CORSCOPE_AGENT_EVENTS_EVENTS_H

#include "agent/core/client.h"
#include "shared/rotation/definition_table.h"

#include <stdatomic.h>

/* Whether callbacks may use the shared state. We free it only once no callback can be using it. */
extern atomic_bool events_ready;

/* The rest is for the agent's thread. The first subscription allocates the state, and can fail. */
bool events_subscribe(struct client *client);
void events_unsubscribe(client_set set);

/* Frees the state if no client subscribes. That may take several calls, as callbacks end. */
void events_stop_if_unused(void);

/* No callback may be running. */
void events_stop(void);

/*
 * Whether to drain soon: the event queue is filling fast, or ids await their names, which an unload
 * would make impossible to get.
 */
bool events_are_pressing(void);

/* Reads the event queue. Returns false if a stack from before the call may still be in it. */
bool events_drain(bool with_aggregates);

/* Writes what the drains found, after the stacks that it refers to. */
void events_flush(void);

void events_hold(struct definition_table *definitions);

#endif
