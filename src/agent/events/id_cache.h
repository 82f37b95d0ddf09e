/*
 * A bounded cache of the keys that the recording has a definition for, and of their ids. Any thread
 * may look a key up, and sends the definition if it is missing. A key that was defined before may
 * be missing, which only costs a duplicate definition.
 */
#ifndef CORSCOPE_AGENT_EVENTS_ID_CACHE_H
#define CORSCOPE_AGENT_EVENTS_ID_CACHE_H

#include "shared/base/idmap.h"
#include "shared/rotation/definition_table.h"

#include <stdatomic.h>

enum { ID_CACHE_BUCKETS = 8192, ID_CACHE_WAYS = 4, ID_CACHE_GENERATION_SIZE = 80000 };

struct id_cache {
    _Atomic uint64_t (*announced)[ID_CACHE_WAYS];
    /* These map keys to the recording's ids. We drop a key that goes unused for a generation. */
    struct idmap young;
    struct idmap old;
};

/* These two never wait. Keys are hashes, and not zero. */
static inline bool id_cache_has(const struct id_cache *cache, uint64_t key)
{
    _Atomic uint64_t *bucket = cache->announced[key % ID_CACHE_BUCKETS];
    for (int way = 0; way < ID_CACHE_WAYS; way++) {
        if (atomic_load_explicit(&bucket[way], memory_order_acquire) == key)
            return true;
    }
    return false;
}

/* Call it after queueing the definition, so that no use of the key can be queued before it. */
static inline void id_cache_announce(struct id_cache *cache, uint64_t key)
{
    _Atomic uint64_t *bucket = cache->announced[key % ID_CACHE_BUCKETS];
    for (int way = 0; way < ID_CACHE_WAYS && key; way++)
        key = atomic_exchange(&bucket[way], key);
}

/* The rest is for the agent's thread. */
bool id_cache_start(struct id_cache *cache);
void id_cache_stop(struct id_cache *cache);
void id_cache_put(struct id_cache *cache, uint64_t key, uint32_t id);

void id_cache_hold(const struct id_cache *cache, struct definition_table *definitions,
                   enum definition_kind kind);

/* Returns zero if the key has no id. */
uint32_t id_cache_get(struct id_cache *cache, uint64_t key);

#endif
