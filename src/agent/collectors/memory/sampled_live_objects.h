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

/* The rest is for the agent's thread. A client gets only the objects allocated since its start. */
bool sampled_live_objects_start(const struct client *client);
void sampled_live_objects_sweep(void);
void sampled_live_objects_hold(struct definition_table *definitions);

/* For a recording in parts: writes all that is known to be alive. */
void sampled_live_objects_repeat(const struct client *client, uint64_t time);

/* Writes the fate of all the client's objects, as far as it is known. */
void sampled_live_objects_finish(const struct client *client);

/* While the runtime can still be called. */
void sampled_live_objects_stop(const struct client *client);
void sampled_live_objects_release(void);

#endif
