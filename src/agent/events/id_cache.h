/*
 * Which keys the recording has a definition for, in bounded memory. Any thread may ask, and sends
 * the definition if the answer is no. The answer may be no for a key that was defined before, which
 * only costs a duplicate.
 */
#ifndef CORSCOPE_AGENT_EVENTS_ID_CACHE_H
#define CORSCOPE_AGENT_EVENTS_ID_CACHE_H

#include "shared/base/idmap.h"
#include "shared/rotation/definition_table.h"

#include <stdatomic.h>

enum { KNOWN_BUCKETS = 8192, KNOWN_WAYS = 4, KNOWN_GENERATION_SIZE = 80000 };

struct known {
    _Atomic uint64_t (*announced)[KNOWN_WAYS];
    /* From keys to the recording's ids. A key that goes unused for a whole generation is dropped.
     */
    struct idmap young;
    struct idmap old;
};

/* These two never wait. Keys are hashes, and not zero. */
static inline bool known_has(const struct known *known, uint64_t key)
{
    _Atomic uint64_t *bucket = known->announced[key % KNOWN_BUCKETS];
    for (int way = 0; way < KNOWN_WAYS; way++) {
        if (atomic_load_explicit(&bucket[way], memory_order_acquire) == key)
            return true;
    }
    return false;
}

/* Call it once the definition is on its way, so that no use can overtake it. */
static inline void known_announce(struct known *known, uint64_t key)
{
    _Atomic uint64_t *bucket = known->announced[key % KNOWN_BUCKETS];
    for (int way = 0; way < KNOWN_WAYS && key; way++)
        key = atomic_exchange(&bucket[way], key);
}

/* The rest is for the agent's thread. */
bool known_start(struct known *known);
void known_stop(struct known *known);
void known_put(struct known *known, uint64_t key, uint32_t id);

void known_hold(const struct known *known, struct definition_table *definitions,
                enum definition_kind kind);

/* Zero if there is none. */
uint32_t known_get(struct known *known, uint64_t key);

#endif
