/* Finds glibc's arenas, which it does not export. The layouts are those of its malloc.c. */
#ifndef CORSCOPE_AGENT_FOOTPRINT_LINUX_GLIBC_ARENAS_H
#define CORSCOPE_AGENT_FOOTPRINT_LINUX_GLIBC_ARENAS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { ARENA_BINS = 127, ARENA_FAST_BINS = 10 };

/* The header of a block. Only a free one has the links, and a fast bin's has only the first. */
struct malloc_chunk {
    uintptr_t previous_size;
    uintptr_t size; /* with flags in its low bits */
    uintptr_t next;
    uintptr_t previous;
};

enum { CHUNK_IS_MAPPED = 2, CHUNK_FLAGS = 7 };

/* The end of a malloc_state, which is the same in all versions. */
struct arena {
    uintptr_t fast_bins[ARENA_FAST_BINS]; /* these are zero if glibc has none */
    uintptr_t top;
    uintptr_t last_remainder;
    struct {
        uintptr_t first;
        uintptr_t last;
    } bins[ARENA_BINS];
    uint32_t bin_map[4];
    uintptr_t next;
    uintptr_t next_free;
    uintptr_t attached_threads;
    uintptr_t held;
};

/* A bin is a ring through a pretended chunk, whose links are the bin's. Returns that chunk. */
static inline uintptr_t arena_bin_chunk(uintptr_t arena, size_t bin)
{
    return arena + offsetof(struct arena, bins) + bin * 2 * sizeof(uintptr_t) -
           offsetof(struct malloc_chunk, next);
}

/* `address` is that of the `struct arena`. The main arena comes first. */
typedef void arena_visitor(const struct arena *arena, uintptr_t address, void *context);

/* Returns how many it visited, which is zero if the process does not use glibc's malloc. */
size_t arenas_each(arena_visitor *visit, void *context);

/* The bytes in the blocks that have a mapping of their own, and so are in no arena. */
uint64_t arenas_mapped_bytes(void);

#endif
