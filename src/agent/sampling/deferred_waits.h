/*
 * Keeps the stacks of waiting threads that we walked during a garbage collection, until the
 * collecting thread has read their async callers and their requests. Agent's thread only.
 */
#ifndef CORSCOPE_AGENT_SAMPLING_DEFERRED_WAITS_H
#define CORSCOPE_AGENT_SAMPLING_DEFERRED_WAITS_H

#include "agent/async/deferred.h"
#include "agent/sampling/sample_stacks.h"
#include "shared/format/agent_protocol.h"

/* What the clients have counted for one such stack. */
struct deferred_wait {
    uint64_t time;                 /* of the last count */
    uint32_t periods[MAX_CLIENTS]; /* by client */
};

typedef void deferred_wait_visitor(const struct deferred_wait *wait, struct sample_ids ids);

extern deferred_wait_visitor *deferred_waits_visitor;

/*
 * `frames` takes the place of the sample's own, and must have been the thread's stack at a moment
 * when the gate was closed. The sampler drains the stacks, so it must have a subscriber.
 */
void deferred_waits_add(const struct sample *sample, const struct frame *frames);

/* Returns the counts for the last stack that was added with this key, or NULL. */
struct deferred_wait *deferred_waits_find(struct deferred_key key);

/* Passes on each stack for which `must_stay` returns false. Returns whether none has stayed. */
bool deferred_waits_drain(bool (*must_stay)(const struct sample *), struct sample_scratch *scratch);

#endif
