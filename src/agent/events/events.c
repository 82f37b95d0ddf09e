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
    event_queue_lost = 0;
    if (ring_start(&event_queue, EVENT_QUEUE_SIZE) && aggregates_start() && symbols_start() &&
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
    aggregates_stop();
    ring_stop(&event_queue);
}

static void read_entry(const void *content)
{
    const struct event_queue_entry *entry = content;
    entry->read(entry->content);
}

bool events_are_pressing(void)
{
    return events_ready && (event_queue.head - event_queue.tail > EVENT_QUEUE_SIZE / 64 ||
                            symbol_table.queue.head != symbol_table.queue.tail);
}

bool events_drain(bool with_aggregates)
{
    if (!events_ready)
        return true;
    symbols_flush();
    bool drained = ring_drain(&event_queue, read_entry);
    if (!with_aggregates)
        return drained;
    /* Only now is there sure to be room for them. */
    aggregates_evict_all();
    return ring_drain(&event_queue, read_entry);
}

void events_flush(void)
{
    if (!events_ready)
        return;
    aggregates_flush();
    stack_queue_flush();
    uint64_t lost = atomic_exchange(&event_queue_lost, 0);
    if (lost) {
        size_t record = record_begin(&channel_out, RECORD_EVENTS_LOST);
        buffer_add_uleb(&channel_out, lost);
        record_end(&channel_out, record);
    }
}

void events_hold(struct definition_table *definitions)
{
    symbols_hold(definitions);
    own_stacks_hold(definitions);
}
