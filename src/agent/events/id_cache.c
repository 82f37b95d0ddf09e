#include "agent/events/id_cache.h"

#include "shared/platform/pages.h"

bool known_start(struct known *known)
{
    *known = (struct known){.announced = pages_reserve(KNOWN_BUCKETS * sizeof(*known->announced))};
    return known->announced;
}

void known_stop(struct known *known)
{
    pages_release(known->announced, KNOWN_BUCKETS * sizeof(*known->announced));
    idmap_free(&known->young);
    idmap_free(&known->old);
    *known = (struct known){0};
}

/* Whatever is still in use is announced again long before the next generation drops it. */
static void begin_generation(struct known *known)
{
    idmap_free(&known->old);
    known->old = known->young;
    known->young = (struct idmap){0};
    for (size_t bucket = 0; bucket < KNOWN_BUCKETS; bucket++) {
        for (int way = 0; way < KNOWN_WAYS; way++)
            known->announced[bucket][way] = 0;
    }
}

void known_put(struct known *known, uint64_t key, uint32_t id)
{
    if (known->young.count >= KNOWN_GENERATION_SIZE)
        begin_generation(known);
    idmap_put(&known->young, key, id);
}

uint32_t known_get(struct known *known, uint64_t key)
{
    uint32_t id = (uint32_t)idmap_get(&known->young, key);
    if (!id) {
        id = (uint32_t)idmap_get(&known->old, key);
        if (id)
            known_put(known, key, id);
    }
    return id;
}

void known_hold(const struct known *known, struct definition_table *definitions,
                enum definition_kind kind)
{
    const struct idmap *generations[] = {&known->young, &known->old};
    for (size_t g = 0; g < COUNT_OF(generations); g++) {
        for (size_t i = 0; i < generations[g]->capacity; i++) {
            if (generations[g]->slots[i].key)
                definition_table_hold(definitions, kind, generations[g]->slots[i].value);
        }
    }
}
