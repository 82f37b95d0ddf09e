/*
 * Follows every object of a launched program through every collection. No collection can start
 * during an allocation's callback, and nothing is allocated during a collection, so the two share
 * one list without a lock.
 */
#ifndef CORSCOPE_AGENT_COLLECTORS_MEMORY_EXACT_LIVE_OBJECTS_H
#define CORSCOPE_AGENT_COLLECTORS_MEMORY_EXACT_LIVE_OBJECTS_H

#include "agent/core/clr.h"
#include "agent/events/event_aggregate.h"

void exact_live_objects_add(ObjectID object, const struct event_aggregate *aggregate);

/* In the order in which a collection calls for them. `to` is NULL for objects that stay in place.
 */
void exact_live_objects_collection_started(uint32_t generation);
void exact_live_objects_expect_young(uint64_t count);
void exact_live_objects_keep(uint32_t count, const ObjectID *from, const ObjectID *to,
                             const size_t *sizes);
uint32_t exact_live_objects_site(ObjectID object);
void exact_live_objects_collection_finished(void);

/* Agent's thread only. The client is the agent's only one, as it has the main profiler slot. */
bool exact_live_objects_start(struct client *client);
void exact_live_objects_release(void);

/* Whether memory ran out, after which nothing more was followed. */
bool exact_live_objects_have_failed(void);

#endif
