/* Follows sampled objects by weak handles, which leave background GC on. */
#ifndef CORSCOPE_AGENT_COLLECTORS_MEMORY_SAMPLED_LIVE_OBJECTS_H
#define CORSCOPE_AGENT_COLLECTORS_MEMORY_SAMPLED_LIVE_OBJECTS_H

#include "agent/events/event_aggregate.h"
#include "agent/events/event_pipe.h"
#include "shared/rotation/definition_table.h"

/* `tally` has the bytes that the sample stands for. An old object starts in generation 2. */
void sampled_lives_add(ObjectID object, uint64_t size, bool is_old, const struct tally *tally);
void sampled_lives_take_event(struct runtime_event event);

/* For one that has ended, and whose events were not taken. */
void sampled_lives_note_collection(uint64_t start, bool is_full);

/* The rest is for the agent's thread. */
bool sampled_lives_start(void);
void sampled_lives_sweep(bool for_the_last_time);

/* For a recording in parts. The first writes all that is known to be alive. */
void sampled_lives_repeat(uint64_t time);
void sampled_lives_hold(struct glossary *glossary);

/* While the runtime can still be called. */
void sampled_lives_stop(void);
void sampled_lives_release(void);

#endif
