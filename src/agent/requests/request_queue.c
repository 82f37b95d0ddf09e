#include "agent/requests/request_queue.h"

#include "agent/events/event_queue.h"

/* That is over a second of requests, at the most that a large machine can serve. */
enum { QUEUE_SIZE = 64 << 20 };

atomic_bool requests_are_on;

static struct ring queue;

bool request_queue_put(const void *entry, size_t size)
{
    void *room = ring_reserve(&queue, size, 0);
    if (!room) {
        event_queue_lost++;
        return false;
    }
    memcpy(room, entry, size);
    ring_commit(room);
    return true;
}

bool request_queue_start(void)
{
    return ring_start(&queue, QUEUE_SIZE);
}

void request_queue_stop(void)
{
    ring_stop(&queue);
}

void request_queue_drain(void (*visit)(const void *entry))
{
    if (queue.bytes)
        ring_drain(&queue, visit);
}
