/*
 * Follows every object of a launched program through every collection. No collection can start
 * during an allocation's callback, and nothing is allocated during a collection, so the two share
 * one list without a lock.
 */
#ifndef CORSCOPE_AGENT_COLLECTORS_MEMORY_EXACT_LIVE_OBJECTS_H
#define CORSCOPE_AGENT_COLLECTORS_MEMORY_EXACT_LIVE_OBJECTS_H

#include "agent/core/clr.h"
#include "agent/events/event_aggregate.h"

void exact_lives_add(ObjectID object, const struct tally *tally);

/* In the order in which a collection calls for them. `to` is NULL for objects that stay in place.
 */
void exact_lives_collection_started(uint32_t generation);
void exact_lives_expect_young(uint64_t count);
void exact_lives_keep(uint32_t count, const ObjectID *from, const ObjectID *to,
                      const size_t *sizes);
uint32_t exact_lives_site(ObjectID object);
void exact_lives_collection_finished(void);

/* Agent's thread only. */
bool exact_lives_start(void);
void exact_lives_release(void);

/* Whether memory ran out, after which nothing more was followed. */
bool exact_lives_have_failed(void);

#endif
