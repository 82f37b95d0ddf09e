/*
 * Gives each distinct SQL statement and HTTP call a small number. The table is bounded, and once it
 * is full, further calls share a few names. Never waits.
 */
#ifndef CORSCOPE_AGENT_REQUESTS_OUTGOING_CALLS_H
#define CORSCOPE_AGENT_REQUESTS_OUTGOING_CALLS_H

#include "agent/async/heap_reader.h"
#include "shared/format/format.h"
#include "shared/rotation/definition_table.h"

/*
 * Takes a DbCommand or an HttpRequestMessage, or a reader or a response that came from one. Returns
 * zero for any other object. No collection may run meanwhile.
 */
uint16_t outgoing_call_of(struct heap_reader *reader, ObjectID object);

/* Whether to take the stack of this call. That costs microseconds, so only a few of each get one.
 */
bool outgoing_call_wants_stack(uint16_t call, uint64_t now);

/* The rest is for the agent's thread. */
bool outgoing_calls_start(void);
void outgoing_calls_stop(void);

/* These take zero too. The second returns the id of a name in the recording. */
enum outgoing_kind outgoing_call_kind(uint16_t call);
uint32_t outgoing_call_name(uint16_t call);

void outgoing_calls_hold(struct definition_table *definitions);

#endif
