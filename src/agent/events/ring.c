#include "agent/events/ring.h"

#include "shared/platform/os_thread.h"
#include "shared/platform/pages.h"

#include <string.h>

bool ring_start(struct ring *ring, size_t capacity)
{
    *ring = (struct ring){.bytes = pages_reserve(capacity), .capacity = capacity};
    return ring->bytes;
}

void ring_stop(struct ring *ring)
{
    pages_release(ring->bytes, ring->capacity);
    *ring = (struct ring){0};
}

/* Writing takes a moment, unless the thread loses the processor in the middle. */
static bool await_entry(const struct ring_header *header)
{
    enum { ATTEMPTS = 100, PAUSE_US = 500 };
    for (int attempt = 0; attempt < ATTEMPTS && header->state == RING_UNWRITTEN; attempt++)
        os_thread_sleep_us(PAUSE_US);
    return header->state != RING_UNWRITTEN;
}

static void advance(struct ring *ring, uint64_t from, uint64_t to)
{
    for (uint64_t block = from / RING_BLOCK_SIZE; block < to / RING_BLOCK_SIZE; block++) {
        uint8_t *bytes = ring->bytes + (block * RING_BLOCK_SIZE & (ring->capacity - 1));
        if (ring->keeps_memory || !pages_discard(bytes, RING_BLOCK_SIZE))
            memset(bytes, 0, RING_BLOCK_SIZE);
    }
    atomic_store_explicit(&ring->tail, to, memory_order_release);
}

bool ring_drain(struct ring *ring, void (*visit)(const void *entry))
{
    return ring_drain_to(ring, ring->head, visit);
}

bool ring_drain_to(struct ring *ring, uint64_t end, void (*visit)(const void *entry))
{
    for (uint64_t tail = ring->tail; tail < end; tail = ring->tail) {
        const struct ring_header *header = (void *)(ring->bytes + (tail & (ring->capacity - 1)));
        if (!await_entry(header))
            return false;
        if (header->state == RING_WRITTEN)
            visit(header + 1);
        advance(ring, tail, tail + header->size);
    }
    return true;
}
