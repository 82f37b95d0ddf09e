#include "agent/events/id_cache.h"

#include "shared/platform/pages.h"

bool id_cache_start(struct id_cache *cache)
{
    *cache =
        (struct id_cache){.announced = pages_reserve(ID_CACHE_BUCKETS * sizeof(*cache->announced))};
    return cache->announced;
}

void id_cache_stop(struct id_cache *cache)
{
    pages_release(cache->announced, ID_CACHE_BUCKETS * sizeof(*cache->announced));
    idmap_free(&cache->young);
    idmap_free(&cache->old);
    *cache = (struct id_cache){0};
}

/* We clear the announcements, so a key that is still in use is sent again before we drop it. */
static void begin_generation(struct id_cache *cache)
{
    idmap_free(&cache->old);
    cache->old = cache->young;
    cache->young = (struct idmap){0};
    for (size_t bucket = 0; bucket < ID_CACHE_BUCKETS; bucket++) {
        for (int way = 0; way < ID_CACHE_WAYS; way++)
            cache->announced[bucket][way] = 0;
    }
}

void id_cache_put(struct id_cache *cache, uint64_t key, uint32_t id)
{
    if (cache->young.count >= ID_CACHE_GENERATION_SIZE)
        begin_generation(cache);
    idmap_put(&cache->young, key, id);
}

uint32_t id_cache_get(struct id_cache *cache, uint64_t key)
{
    uint32_t id = (uint32_t)idmap_get(&cache->young, key);
    if (!id) {
        id = (uint32_t)idmap_get(&cache->old, key);
        if (id)
            id_cache_put(cache, key, id);
    }
    return id;
}

void id_cache_hold(const struct id_cache *cache, struct definition_table *definitions,
                   enum definition_kind kind)
{
    const struct idmap *generations[] = {&cache->young, &cache->old};
    for (size_t g = 0; g < COUNT_OF(generations); g++) {
        for (size_t i = 0; i < generations[g]->capacity; i++) {
            if (generations[g]->slots[i].key)
                definition_table_hold(definitions, kind, generations[g]->slots[i].value);
        }
    }
}
