/* Follows sampled objects by weak handles, which leave background GC on. */
#ifndef CORSCOPE_AGENT_COLLECTORS_MEMORY_SAMPLED_LIVE_OBJECTS_H
#define CORSCOPE_AGENT_COLLECTORS_MEMORY_SAMPLED_LIVE_OBJECTS_H

#include "agent/events/event_aggregate.h"
#include "agent/events/event_pipe.h"
#include "shared/rotation/definition_table.h"

/* `aggregate` has the bytes that the sample stands for. An old object starts in generation 2. */
void sampled_live_objects_add(ObjectID object, uint64_t size, bool is_old,
                              const struct event_aggregate *aggregate);
void sampled_live_objects_take_event(struct runtime_event event);

/* For one that has ended, and whose events were not taken. */
void sampled_live_objects_note_collection(uint64_t start, bool is_full);

/* The rest is for the agent's thread. */
bool sampled_live_objects_start(void);
void sampled_live_objects_sweep(bool for_the_last_time);

/* For a recording in parts. The first writes all that is known to be alive. */
void sampled_live_objects_repeat(uint64_t time);
void sampled_live_objects_hold(struct definition_table *definitions);

/* While the runtime can still be called. */
void sampled_live_objects_stop(void);
void sampled_live_objects_release(void);

#endif
