/* What the collectors of events share: the event queue, aggregates, symbols, stacks and thread
 * states. */
#ifndef CORSCOPE_AGENT_EVENTS_EVENTS_H
#define CORSCOPE_AGENT_EVENTS_EVENTS_H

#include "agent/core/client.h"
#include "shared/rotation/definition_table.h"

#include <stdatomic.h>

/* Whether callbacks may use them. Their memory stays until no callback can be using it. */
extern atomic_bool events_ready;

/* The rest is for the agent's thread. The first subscriber starts them. False without memory. */
bool events_subscribe(struct client *client);
void events_unsubscribe(client_set set);

/* Frees them while other clients go on. It takes effect over several calls, as callbacks end. */
void events_stop_if_unused(void);

/* No callback may be running. */
void events_stop(void);

/* Whether the event queue fills fast, or names wait to be looked up, which an unload would prevent.
 */
bool events_are_pressing(void);

/* Reads the event queue. False if a stack captured before the call may still be waiting in it. */
bool events_drain(bool with_aggregates);

/* Writes what the drains found, after the stacks that it refers to. */
void events_flush(void);

void events_hold(struct definition_table *definitions);

#endif
