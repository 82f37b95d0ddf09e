#include "agent/async/deferred.h"

#include "agent/core/heap_gate.h"

struct deferred_pool *deferred_pool;

static bool change(size_t index, int from, int to)
{
    return atomic_compare_exchange_strong(&deferred_pool->states[index], &from, to);
}

static bool has_key(size_t index, struct deferred_key key)
{
    return memcmp(&deferred_pool->keys[index], &key, sizeof(key)) == 0;
}

static size_t take_free(void)
{
    size_t index = 0;
    while (index < MAX_DEFERRED && !change(index, DEFERRED_FREE, DEFERRED_HELD))
        index++;
    unsigned used = deferred_pool->used;
    while (index < MAX_DEFERRED && used <= index &&
           !atomic_compare_exchange_weak(&deferred_pool->used, &used, (unsigned)index + 1))
        continue;
    return index;
}

bool deferred_request(struct deferred_key key, const struct resumptions *resumptions,
                      ThreadID thread)
{
    for (size_t i = 0; i < deferred_pool->used; i++) {
        if (deferred_pool->states[i] >= DEFERRED_PENDING && has_key(i, key))
            return resumptions_are_same(&deferred_pool->requests[i].resumptions, resumptions);
    }
    size_t index = take_free();
    if (index == MAX_DEFERRED)
        return false;
    deferred_pool->keys[index] = key;
    deferred_pool->requests[index].thread = thread;
    deferred_pool->requests[index].resumptions = *resumptions;
    deferred_pool->states[index] = DEFERRED_PENDING;
    /*
     * We write our request and then read the gate, and the collecting thread does the reverse. So
     * if it has missed the request, we see that and take the request back.
     */
    return heap_gate.state == key.gate_state || !change(index, DEFERRED_PENDING, DEFERRED_FREE);
}

void deferred_serve(void)
{
    for (size_t i = 0; i < deferred_pool->used; i++) {
        struct deferred_request *request = &deferred_pool->requests[i];
        if (deferred_pool->states[i] != DEFERRED_PENDING ||
            !change(i, DEFERRED_PENDING, DEFERRED_HELD))
            continue;
        async_context_read(&(struct heap_reader){0}, &request->resumptions, request->thread,
                           &request->context);
        deferred_pool->states[i] = DEFERRED_DONE;
    }
}

const struct deferred_request *deferred_find(struct deferred_key key)
{
    for (size_t i = 0; i < deferred_pool->used; i++) {
        if (deferred_pool->states[i] == DEFERRED_DONE && has_key(i, key))
            return &deferred_pool->requests[i];
    }
    return NULL;
}

void deferred_recycle(uint64_t gate_state)
{
    for (size_t i = 0; i < deferred_pool->used; i++) {
        if (deferred_pool->states[i] == DEFERRED_DONE &&
            deferred_pool->keys[i].gate_state < gate_state)
            deferred_pool->states[i] = DEFERRED_FREE;
    }
}
