/*
 * Gives async callers to the samples that are taken during a garbage collection.
 *
 * The handler cannot read the heap then. But its thread cannot return to managed code either, so
 * the thread's frames and their callers stay as they are. The handler therefore leaves a request,
 * and the collecting thread reads the heap for it just before it lets the other threads go on.
 */
#ifndef CORSCOPE_AGENT_ASYNC_DEFERRED_H
#define CORSCOPE_AGENT_ASYNC_DEFERRED_H

#include "agent/async/async_context.h"

/* A thread makes one request for each collection, however many samples it has in it. */
struct deferred_key {
    uint64_t gate_state;
    uint64_t thread_slot;
};

enum { MAX_DEFERRED = 256 };

enum deferred_state { DEFERRED_FREE, DEFERRED_HELD, DEFERRED_PENDING, DEFERRED_DONE };

struct deferred_pool {
    atomic_uint used; /* no request at this index or above has ever been made */
    atomic_int states[MAX_DEFERRED];
    struct deferred_key keys[MAX_DEFERRED];
    struct deferred_request {
        ThreadID thread;
        struct resumptions resumptions;
        struct async_context context;
    } requests[MAX_DEFERRED];
};

extern struct deferred_pool *deferred_pool;

/*
 * Returns false if there is no room, or the collection has ended meanwhile. The key's state must be
 * that of a closed gate. Signal-safe.
 */
bool deferred_request(struct deferred_key key, const struct resumptions *resumptions,
                      ThreadID thread);

/* The runtime's callback calls it after opening the gate. */
void deferred_serve(void);

/* The rest is for the agent's thread. This returns NULL while the collection goes on. */
const struct deferred_request *deferred_find(struct deferred_key key);

/* Frees the requests of earlier states of the gate. All their samples must have been drained. */
void deferred_recycle(uint64_t gate_state);

#endif
