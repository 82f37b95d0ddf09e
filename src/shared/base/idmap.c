#include "shared/base/idmap.h"

#include <stdlib.h>

void idmap_free(struct idmap *map)
{
    free(map->slots);
    *map = (struct idmap){0};
}

void idmap_free_with_values(struct idmap *map)
{
    for (size_t i = 0; i < map->capacity; i++)
        free((void *)(uintptr_t)map->slots[i].value);
    idmap_free(map);
}

/* The slot that holds the key, or the empty one where it belongs. */
static size_t find_slot(const struct idmap *map, uint64_t key)
{
    size_t mask = map->capacity - 1;
    size_t index = hash_u64(key) & mask;
    while (map->slots[index].key && map->slots[index].key != key)
        index = (index + 1) & mask;
    return index;
}

uint64_t idmap_get(const struct idmap *map, uint64_t key)
{
    return map->count ? map->slots[find_slot(map, key)].value : 0;
}

static bool grow(struct idmap *map)
{
    struct idmap larger = {.capacity = map->capacity ? map->capacity * 2 : 16, .count = map->count};
    larger.slots = calloc(larger.capacity, sizeof(*larger.slots));
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < map->capacity; i++) {
        if (map->slots[i].key)
            larger.slots[find_slot(&larger, map->slots[i].key)] = map->slots[i];
    }
    free(map->slots);
    *map = larger;
    return true;
}

bool idmap_put(struct idmap *map, uint64_t key, uint64_t value)
{
    if (!key || (map->count >= map->capacity / 4 * 3 && !grow(map)))
        return false;
    struct idmap_slot *slot = &map->slots[find_slot(map, key)];
    map->count += !slot->key;
    *slot = (struct idmap_slot){key, value};
    return true;
}

/* Closes the gap by moving later entries back, so that lookups need no tombstones. */
static void vacate(struct idmap *map, size_t gap)
{
    size_t mask = map->capacity - 1;
    for (size_t i = (gap + 1) & mask; map->slots[i].key; i = (i + 1) & mask) {
        size_t home = hash_u64(map->slots[i].key) & mask;
        if (((i - home) & mask) >= ((i - gap) & mask)) {
            map->slots[gap] = map->slots[i];
            gap = i;
        }
    }
    map->slots[gap] = (struct idmap_slot){0};
    map->count--;
}

uint64_t idmap_remove(struct idmap *map, uint64_t key)
{
    if (!map->count)
        return 0;
    size_t index = find_slot(map, key);
    struct idmap_slot slot = map->slots[index];
    if (slot.key)
        vacate(map, index);
    return slot.value;
}

void idmap_sweep(struct idmap *map, bool (*visit)(void *value, void *context), void *context)
{
    for (size_t i = 0; i < map->capacity; i++) {
        while (map->slots[i].key && visit((void *)(uintptr_t)map->slots[i].value, context))
            vacate(map, i);
    }
}
