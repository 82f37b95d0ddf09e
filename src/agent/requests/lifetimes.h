/*
 * Notes that a request begins or ends, on the thread that serves it. A probe or a callback calls
 * these while `requests_are_on`, and while no collection can run. None of them waits.
 */
#ifndef CORSCOPE_AGENT_REQUESTS_LIFETIMES_H
#define CORSCOPE_AGENT_REQUESTS_LIFETIMES_H

#include "agent/requests/open_requests.h"

/*
 * `request` is an HttpProtocol. `entry` has the flags and the handles, which this takes over.
 * Returns the request's key, or zero if it could not be added.
 */
uint64_t request_begin(struct heap_reader *reader, ObjectID request, struct open_request entry);
void request_end(struct heap_reader *reader, ObjectID request);

/* Whether the activity stands for work of its own, rather than for a request or a part of one. */
bool activity_is_root(struct heap_reader *reader, ObjectID activity);

/* These are for such an activity. The first takes over the handle. */
void activity_begin(struct heap_reader *reader, ObjectID activity, ObjectHandleID handle);
void activity_end(struct heap_reader *reader, ObjectID activity);

/* Whether each has happened since the last reset. */
extern atomic_bool has_seen_requests;
extern atomic_bool has_seen_activities;

/* What was under way before this call counts from then on, unless something has kept its start. */
void lifetimes_reset(void);

/* Returns the entry for a request or an activity that began earlier. `start` may be zero. */
struct open_request earlier_request(uint64_t key, uint64_t start);

#endif
