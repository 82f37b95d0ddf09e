#include "agent/requests/request_queue.h"

#include "agent/events/event_queue.h"
#include "shared/base/inlining.h"

/*
 * The usual ring keeps its pages, since each fresh one would cost a request a page fault. The other
 * holds over a second of requests, at the most that a large machine can serve.
 */
enum { USUAL_SIZE = 1 << 20, OVERFLOW_SIZE = 64 << 20 };

atomic_bool requests_are_on;

static struct ring usual;
static struct ring overflow;

/* Writers then leave the usual ring alone, or they would overtake the entries that wait here. */
static bool is_overflowing(void)
{
    return overflow.tail != overflow.head;
}

RARE_PATH static void *reserve_in_overflow(size_t size)
{
    void *room = ring_reserve(&overflow, size, 0);
    event_queue_lost += !room;
    return room;
}

bool request_queue_put(const void *entry, size_t size)
{
    void *room = is_overflowing() ? NULL : ring_reserve(&usual, size, 0);
    room = room ? room : reserve_in_overflow(size);
    if (!room)
        return false;
    memcpy(room, entry, size);
    ring_commit(room);
    /* The next writer then finds its line in the cache. */
    __builtin_prefetch((uint8_t *)room + 2 * size, 1);
    return true;
}

bool request_queue_start(void)
{
    bool has_both = ring_start(&usual, USUAL_SIZE) && ring_start(&overflow, OVERFLOW_SIZE);
    usual.keeps_memory = true;
    return has_both;
}

void request_queue_stop(void)
{
    ring_stop(&usual);
    ring_stop(&overflow);
}

/* Each pass is shorter than the one before, so a few of them bring the writers back. */
void request_queue_drain(void (*visit)(const void *entry))
{
    enum { MAX_PASSES = 4 };
    for (int pass = 0; pass < MAX_PASSES && (pass == 0 || is_overflowing()); pass++) {
        uint64_t end = overflow.head;
        if (!ring_drain(&usual, visit) || !ring_drain_to(&overflow, end, visit))
            return;
    }
}
