/* What the collectors of events share: the event queue, aggregates, symbols, stacks and thread
 * states. */
#ifndef CORSCOPE_AGENT_EVENTS_EVENTS_H
#define CORSCOPE_AGENT_EVENTS_EVENTS_H

#include "shared/rotation/definition_table.h"

#include <stdatomic.h>

/* Whether callbacks may use them. It stays true until no callback can be running. */
extern atomic_bool events_ready;

/* Agent's thread only. Starting twice is harmless. */
bool events_start(void);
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
