#include "agent/events/events.h"

#include "agent/core/channel.h"
#include "agent/events/event_aggregate.h"
#include "agent/events/loader_names.h"
#include "agent/events/own_stack.h"
#include "agent/events/stack_queue.h"
#include "agent/events/symbols.h"

atomic_bool events_ready;

bool events_start(void)
{
    if (events_ready)
        return true;
    journal_lost = 0;
    if (ring_start(&journal, JOURNAL_SIZE) && tallies_start() && symbols_start() &&
        own_stacks_start() && per_thread_start())
        events_ready = true;
    else
        events_stop();
    return events_ready;
}

void events_stop(void)
{
    events_ready = false;
    per_thread_stop();
    loader_names_clear();
    own_stacks_stop();
    symbols_stop();
    tallies_stop();
    ring_stop(&journal);
}

static void read_entry(const void *content)
{
    const struct journal_entry *entry = content;
    entry->read(entry->content);
}

bool events_are_pressing(void)
{
    return events_ready && (journal.head - journal.tail > JOURNAL_SIZE / 64 ||
                            symbol_table.queue.head != symbol_table.queue.tail);
}

bool events_drain(bool with_tallies)
{
    if (!events_ready)
        return true;
    symbols_flush();
    bool drained = ring_drain(&journal, read_entry);
    if (!with_tallies)
        return drained;
    /* Only now is there sure to be room for them. */
    tallies_evict_all();
    return ring_drain(&journal, read_entry);
}

void events_flush(void)
{
    if (!events_ready)
        return;
    tallies_flush();
    stack_queue_flush();
    uint64_t lost = atomic_exchange(&journal_lost, 0);
    if (lost) {
        size_t record = record_begin(&channel_out, RECORD_EVENTS_LOST);
        buffer_add_uleb(&channel_out, lost);
        record_end(&channel_out, record);
    }
}

void events_hold(struct glossary *glossary)
{
    symbols_hold(glossary);
    own_stacks_hold(glossary);
}
