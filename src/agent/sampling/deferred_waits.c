#include "agent/sampling/deferred_waits.h"

#include "agent/core/threads.h"

deferred_wait_visitor *deferred_waits_visitor;

/* Each entry is a struct deferred_wait, and then a sample. */
static struct buffer entries;

static struct deferred_wait *wait_at(size_t offset)
{
    return (void *)(entries.data + offset);
}

static struct sample *sample_at(size_t offset)
{
    return (void *)(wait_at(offset) + 1);
}

static size_t entry_size(const struct sample *sample)
{
    return sizeof(struct deferred_wait) + sample_size(sample);
}

void deferred_waits_add(const struct sample *sample, const struct frame *frames)
{
    size_t offset = entries.size;
    if (!deferred_request((struct deferred_key){sample->deferred_at, sample->thread_slot},
                          &sample->resumptions, threads_managed_ids[sample->thread_slot]) ||
        !buffer_extend(&entries, entry_size(sample)))
        return;
    *wait_at(offset) = (struct deferred_wait){0};
    *sample_at(offset) = *sample;
    memcpy(sample_at(offset)->frames, frames, sample->depth * sizeof(*frames));
}

struct deferred_wait *deferred_waits_find(struct deferred_key key)
{
    struct deferred_wait *last = NULL;
    for (size_t offset = 0; offset < entries.size; offset += entry_size(sample_at(offset))) {
        const struct sample *sample = sample_at(offset);
        if (sample->deferred_at == key.gate_state && sample->thread_slot == key.thread_slot)
            last = wait_at(offset);
    }
    return last;
}

/* The entries are in the order of their collections, so those that stay are the last ones. */
bool deferred_waits_drain(bool (*must_stay)(const struct sample *), struct sample_scratch *scratch)
{
    size_t offset = 0;
    for (; offset < entries.size && !must_stay(sample_at(offset));
         offset += entry_size(sample_at(offset)))
        deferred_waits_visitor(wait_at(offset), sample_intern(sample_at(offset), scratch));
    buffer_drop_front(&entries, offset);
    if (!entries.size)
        buffer_free(&entries);
    return !entries.size;
}
