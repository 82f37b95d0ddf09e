#include "agent/events/event_queue.h"

#include <string.h>

struct ring event_queue;
_Atomic uint64_t event_queue_lost;

void *event_queue_reserve(event_queue_reader *read, size_t size, size_t keep_free)
{
    struct event_queue_entry *entry = ring_reserve(&event_queue, sizeof(*entry) + size, keep_free);
    if (!entry)
        return NULL;
    entry->read = read;
    return entry->content;
}

void event_queue_commit(void *content)
{
    ring_commit((uint8_t *)content - offsetof(struct event_queue_entry, content));
}

void event_queue_put(event_queue_reader *read, const void *content, size_t size)
{
    void *room = event_queue_reserve(read, size, 0);
    if (room)
        event_queue_commit(memcpy(room, content, size));
    else
        event_queue_lost++;
}
