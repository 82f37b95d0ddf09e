/* Memory for stack walks in callbacks, which is too much for an application thread's stack. */
#ifndef CORSCOPE_AGENT_EVENTS_WALKER_POOL_H
#define CORSCOPE_AGENT_EVENTS_WALKER_POOL_H

#include "shared/platform/pages.h"

#include <stdatomic.h>

/* A pool is an array of these. The first thread that holds a slot allocates its walker. */
struct walker_slot {
    atomic_bool is_held;
    void *walker; /* NULL if there was no memory */
};

/* Returns NULL if every slot is held. The caller gives the slot back by clearing `is_held`. */
static inline struct walker_slot *walker_pool_hold(struct walker_slot *slots, size_t count,
                                                   size_t walker_size)
{
    for (struct walker_slot *slot = slots; slot < slots + count; slot++) {
        if (slot->is_held || atomic_exchange(&slot->is_held, true))
            continue;
        if (!slot->walker)
            slot->walker = pages_reserve(walker_size);
        return slot;
    }
    return NULL;
}

/* No callback may be running. */
static inline void walker_pool_free(struct walker_slot *slots, size_t count, size_t walker_size)
{
    for (struct walker_slot *slot = slots; slot < slots + count; slot++) {
        pages_release(slot->walker, walker_size);
        slot->walker = NULL;
    }
}

#endif
