/*
 * A hash table from non-zero integers to non-zero integers or pointers; all zeros is an empty one.
 * It exists because the agent may link nothing but libc and must survive running out of memory.
 */
#ifndef CORSCOPE_SHARED_BASE_IDMAP_H
#define CORSCOPE_SHARED_BASE_IDMAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct idmap_slot {
    uint64_t key;
    uint64_t value;
};

struct idmap {
    struct idmap_slot *slots;
    size_t capacity;
    size_t count;
};

void idmap_free(struct idmap *map);

/* Also frees each value, for a map whose values came from malloc(). */
void idmap_free_with_values(struct idmap *map);

/* Zero if the key is absent. */
uint64_t idmap_get(const struct idmap *map, uint64_t key);

/* Adds or replaces. False if memory ran out or the key is zero; the map is then unchanged. */
bool idmap_put(struct idmap *map, uint64_t key, uint64_t value);

/* Returns the value that was removed, or zero. */
uint64_t idmap_remove(struct idmap *map, uint64_t key);

/*
 * Visits every pointer value and removes those for which `visit` returns true. A value that stays
 * may be visited twice. `visit` must not change this map.
 */
void idmap_sweep(struct idmap *map, bool (*visit)(void *value, void *context), void *context);

static inline void *idmap_get_pointer(const struct idmap *map, uint64_t key)
{
    return (void *)(uintptr_t)idmap_get(map, key);
}

static inline bool idmap_put_pointer(struct idmap *map, uint64_t key, const void *value)
{
    return idmap_put(map, key, (uintptr_t)value);
}

static inline void *idmap_remove_pointer(struct idmap *map, uint64_t key)
{
    return (void *)(uintptr_t)idmap_remove(map, key);
}

static inline uint64_t idmap_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

/* Mixes the bits, so that each input bit affects every output bit. Signal-safe. */
static inline uint64_t hash_u64(uint64_t value)
{
    value = (value ^ value >> 32) * 0xd6e8feb86659fd93ULL;
    value = (value ^ value >> 32) * 0xd6e8feb86659fd93ULL;
    return value ^ value >> 32;
}

/* For hash tables only: an attacker who chooses the bytes can cause collisions. */
static inline uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t size)
{
    uint64_t hash = hash_u64(seed ^ size << 8);
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t word = 0;
        if (size - done >= sizeof(word))
            memcpy(&word, (const uint8_t *)bytes + done, sizeof(word));
        else
            memcpy(&word, (const uint8_t *)bytes + done, size - done);
        hash = hash_u64(hash ^ word);
    }
    return hash;
}

#endif
