#include "agent/events/event_queue.h"

#include <string.h>

struct ring journal;
_Atomic uint64_t journal_lost;

void *journal_reserve(journal_reader *read, size_t size, size_t keep_free)
{
    struct journal_entry *entry = ring_reserve(&journal, sizeof(*entry) + size, keep_free);
    if (!entry)
        return NULL;
    entry->read = read;
    return entry->content;
}

void journal_commit(void *content)
{
    ring_commit((uint8_t *)content - offsetof(struct journal_entry, content));
}

void journal_put(journal_reader *read, const void *content, size_t size)
{
    void *room = journal_reserve(read, size, 0);
    if (room)
        journal_commit(memcpy(room, content, size));
    else
        journal_lost++;
}
