#include "agent/events/ring.h"

void *ring_reserve(struct ring *ring, size_t size, size_t keep_free)
{
    if (size > RING_MAX_ENTRY)
        return NULL;
    size = (size + sizeof(struct ring_header) + 7) & ~(size_t)7;
    uint64_t head;
    size_t padding;
    do {
        /* We read the tail first, so that our copy of it cannot be past the head. */
        uint64_t oldest_block = ring->tail & ~(uint64_t)(RING_BLOCK_SIZE - 1);
        head = ring->head;
        size_t to_end = ring->capacity - (head & (ring->capacity - 1));
        padding = to_end < size ? to_end : 0;
        if (head + padding + size + keep_free - oldest_block > ring->capacity)
            return NULL;
    } while (!atomic_compare_exchange_weak(&ring->head, &head, head + padding + size));

    struct ring_header *header = (void *)(ring->bytes + (head & (ring->capacity - 1)));
    if (padding) {
        header->size = (uint32_t)padding;
        atomic_store_explicit(&header->state, RING_PADDING, memory_order_release);
        header = (void *)ring->bytes;
    }
    header->size = (uint32_t)size;
    return header + 1;
}

void ring_commit(void *entry)
{
    atomic_store_explicit(&((struct ring_header *)entry - 1)->state, RING_WRITTEN,
                          memory_order_release);
}
