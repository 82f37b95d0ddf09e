/*
 * A bounded queue of variable-size entries, from any number of threads to one reader. A writer
 * never waits, and entries are read in the order in which they were reserved.
 */
#ifndef CORSCOPE_AGENT_EVENTS_RING_H
#define CORSCOPE_AGENT_EVENTS_RING_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* We return memory to the kernel block by block, so a ring uses only as much as it contains. */
enum { RING_BLOCK_SIZE = 128 << 10, RING_MAX_ENTRY = RING_BLOCK_SIZE - 8 };

struct ring {
    uint8_t *bytes;
    size_t capacity;
    bool keeps_memory; /* set it after the start, to spare the writers a page fault for each page */
    _Atomic uint64_t head;
    _Atomic uint64_t tail;
};

/* Precedes each entry. Unused memory is zero. */
struct ring_header {
    _Atomic enum { RING_UNWRITTEN, RING_WRITTEN, RING_PADDING } state;
    uint32_t size; /* with the header */
};

/* Returns zeroed room, aligned to 8 bytes, or NULL if less than `keep_free` would remain. */
void *ring_reserve(struct ring *ring, size_t size, size_t keep_free);
void ring_commit(void *entry);

/* The rest is for the reader. The capacity is a power of two, and at least four blocks. */
bool ring_start(struct ring *ring, size_t capacity);
void ring_stop(struct ring *ring);

/* Visits the entries reserved before the call. Returns false if it stopped at an unfinished one. */
bool ring_drain(struct ring *ring, void (*visit)(const void *entry));

/* The same, for the entries that were reserved when the head was at `end`. */
bool ring_drain_to(struct ring *ring, uint64_t end, void (*visit)(const void *entry));

#endif
