#include "agent/sampling/linux/perf_rings.h"

#include "shared/base/clock.h"
#include "shared/platform/os_thread.h"
#include "shared/platform/pages.h"

#include <stdatomic.h>
#include <sys/mman.h>

/* So many threads get a ring before they have run, so that a small program loses nothing. */
enum { EAGER_RINGS = 16 };

struct ring_owner {
    uint32_t serial;
    uint64_t cpu_time;
    uint64_t last_listed;   /* the number of that review */
    struct perf_ring *ring; /* or NULL */
};

static size_t mapping_size(const struct perf_rings *rings)
{
    return page_size() + (rings->ring_size > page_size() ? rings->ring_size : page_size());
}

static void close_ring(struct perf_rings *rings, struct perf_ring *ring)
{
    munmap(ring->header, mapping_size(rings));
    if (rings->by_slot[ring->thread.slot].ring == ring)
        rings->by_slot[ring->thread.slot].ring = NULL;
    *ring = (struct perf_ring){0};
}

/* The mapping keeps the event alive, and a forked child does not inherit it. */
static bool open_ring(struct perf_rings *rings, struct thread_listing thread, size_t most)
{
    struct perf_ring *ring = rings->rings;
    while (ring < rings->rings + most && ring->header)
        ring++;
    int fd = ring < rings->rings + most ? perf_event_open(rings->event, thread.tid) : -1;
    if (fd < 0)
        return false;
    void *mapping = mmap(NULL, mapping_size(rings), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    if (mapping == MAP_FAILED)
        return false;
    *ring = (struct perf_ring){mapping, thread, 0};
    rings->by_slot[thread.slot].ring = ring;
    return true;
}

/* Returns false if every ring's thread has run lately. */
static bool close_idlest_ring(struct perf_rings *rings, uint64_t now)
{
    struct perf_ring *idlest = NULL;
    for (struct perf_ring *ring = rings->rings; ring < rings->rings + MAX_PERF_RINGS; ring++) {
        if (ring->header && ring->last_active + NS_PER_S < now &&
            (!idlest || ring->last_active < idlest->last_active))
            idlest = ring;
    }
    if (idlest)
        close_ring(rings, idlest);
    return idlest;
}

static void review_thread(struct perf_rings *rings, struct thread_listing thread, uint64_t now)
{
    struct ring_owner *owner = &rings->by_slot[thread.slot];
    uint64_t cpu_time = os_thread_cpu_ns(thread.tid);
    bool is_new = owner->serial != thread.serial;
    if (is_new)
        *owner = (struct ring_owner){.serial = thread.serial,
                                     .cpu_time = rings->reviews > 1 ? 0 : cpu_time};
    uint64_t used = cpu_time > owner->cpu_time ? cpu_time - owner->cpu_time : 0;
    owner->cpu_time += used;
    owner->last_listed = rings->reviews;
    *(owner->ring ? &rings->covered_time : &rings->missed_time) += used;
    if (!owner->ring && used && !open_ring(rings, thread, MAX_PERF_RINGS) &&
        close_idlest_ring(rings, now))
        open_ring(rings, thread, MAX_PERF_RINGS);
    if (!owner->ring && !used && is_new)
        open_ring(rings, thread, EAGER_RINGS);
    if (owner->ring && used)
        owner->ring->last_active = now;
}

void perf_rings_review(struct perf_rings *rings)
{
    if (!rings->by_slot)
        rings->by_slot = pages_reserve(MAX_THREADS * sizeof(*rings->by_slot));
    if (!rings->by_slot)
        return;
    rings->reviews++;
    threads_list(&rings->listing);
    const struct thread_listing *listed = (const void *)rings->listing.data;
    uint64_t now = now_ns();
    for (size_t i = 0; i < rings->listing.size / sizeof(*listed); i++)
        review_thread(rings, listed[i], now);
    for (struct perf_ring *ring = rings->rings; ring < rings->rings + MAX_PERF_RINGS; ring++) {
        const struct ring_owner *owner = &rings->by_slot[ring->thread.slot];
        if (ring->header && (owner->ring != ring || owner->last_listed != rings->reviews))
            close_ring(rings, ring);
    }
}

/* A record may wrap around the ring's end. */
static struct cursor copy_out(struct perf_rings *rings, const struct perf_ring *ring, uint64_t from,
                              size_t size)
{
    const uint8_t *data = (const uint8_t *)ring->header + page_size();
    size_t capacity = mapping_size(rings) - page_size();
    size_t offset = from % capacity;
    size_t first = size < capacity - offset ? size : capacity - offset;
    buffer_truncate(&rings->record, 0);
    buffer_add(&rings->record, data + offset, first);
    buffer_add(&rings->record, data, size - first);
    return cursor_over(buffer_span(&rings->record));
}

static void drain_ring(struct perf_rings *rings, const struct perf_ring *ring,
                       perf_sample_visitor *visit, void *context)
{
    uint64_t head = *(volatile __u64 *)&ring->header->data_head;
    atomic_thread_fence(memory_order_acquire);
    for (uint64_t tail = ring->header->data_tail; tail < head;) {
        struct cursor c = copy_out(rings, ring, tail, sizeof(struct perf_event_header));
        uint32_t type = cursor_u32(&c);
        cursor_u16(&c);
        uint16_t size = cursor_u16(&c);
        if (size < sizeof(struct perf_event_header) || size > head - tail)
            break;
        c = copy_out(rings, ring, tail, size);
        cursor_skip(&c, sizeof(struct perf_event_header));
        if (type == PERF_RECORD_SAMPLE)
            visit(ring->thread, c, context);
        if (type == PERF_RECORD_LOST) {
            cursor_u64(&c); /* the event's id */
            rings->lost_samples += cursor_u64(&c);
        }
        tail += size;
    }
    atomic_thread_fence(memory_order_seq_cst);
    *(volatile __u64 *)&ring->header->data_tail = head;
}

void perf_rings_drain(struct perf_rings *rings, perf_sample_visitor *visit, void *context)
{
    for (struct perf_ring *ring = rings->rings; ring < rings->rings + MAX_PERF_RINGS; ring++) {
        if (ring->header)
            drain_ring(rings, ring, visit, context);
    }
}

void perf_rings_close(struct perf_rings *rings)
{
    for (struct perf_ring *ring = rings->rings; ring < rings->rings + MAX_PERF_RINGS; ring++) {
        if (ring->header)
            close_ring(rings, ring);
    }
    pages_release(rings->by_slot, MAX_THREADS * sizeof(*rings->by_slot));
    buffer_free(&rings->listing);
    buffer_free(&rings->record);
    *rings = (struct perf_rings){0};
}
