/*
 * Maps an address to the managed code that is there now. Signal handlers read the map without a
 * lock. The caller must serialise writers, and removing an entry does not free it: see
 * runtime_code.h.
 */
#ifndef CORSCOPE_AGENT_UNWIND_CODE_MAP_H
#define CORSCOPE_AGENT_UNWIND_CODE_MAP_H

#include "agent/unwind/code.h"
#include "agent/unwind/managed.h"

#include <stdatomic.h>

struct inlining;
struct method_description;

/* One compiled body of a method, or a whole ReadyToRun image. */
struct managed_code {
    struct code code;
    struct unwind_table unwind;
    uintptr_t function_id;
    uintptr_t first_body; /* the start of the method's oldest compiled body */
    /* For async/frame_roles.h. An image has one for each function, and a method only `own_role`. */
    _Atomic uint32_t *roles;
    _Atomic uint32_t own_role;
    uint64_t load_time;
    uint64_t unload_time;
    struct method_description *description; /* set in advance if an unload can invalidate the ids */
    struct inlining *inlining; /* set along with the description; NULL if nothing is inlined */
    struct managed_code *next_unloaded;
    struct code_link {
        struct code_link *_Atomic next;
        struct managed_code *owner;
    } links[]; /* one for each granule of the index that the code overlaps */
};

/*
 * A hash table of address granules. We index buckets by the address's middle bits, so adjacent code
 * uses the same memory pages of the table.
 */
struct code_index {
    unsigned granule_bits;
    size_t bucket_count;
    struct code_link *_Atomic *buckets;
};

enum { INDEX_METHODS, INDEX_IMAGES, INDEX_COUNT };
extern struct code_index code_indexes[INDEX_COUNT];

static inline struct code_link *_Atomic *code_index_bucket(const struct code_index *index,
                                                           uintptr_t granule)
{
    return &index->buckets[granule & (index->bucket_count - 1)];
}

/*
 * Counts removals. While it is unchanged, an address that a lookup found still maps to the same
 * entry.
 */
extern _Atomic uint64_t code_map_removals;

/* Signal-safe. */
struct managed_code *code_map_find(uintptr_t address);

bool code_map_start(void);

/* Passes every entry to `release`. The caller must ensure that no stack walk is running. */
void code_map_stop(void (*release)(struct managed_code *));

/* Allocates an entry, with a copy of `unwind_data` in unwind.data. One free() releases it. */
struct managed_code *managed_code_new(struct code range, struct span unwind_data);

/* Returns any entry of the same index whose range overlaps this one's, or NULL. */
struct managed_code *code_map_find_overlap(const struct managed_code *entry);
void code_map_insert(struct managed_code *entry);
void code_map_remove(struct managed_code *entry);

#endif
