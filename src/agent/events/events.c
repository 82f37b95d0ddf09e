#include "agent/events/events.h"

#include "agent/core/callback_guard.h"
#include "agent/events/event_aggregate.h"
#include "agent/events/loader_names.h"
#include "agent/events/own_stack.h"
#include "agent/events/stack_queue.h"
#include "agent/events/symbols.h"

atomic_bool events_ready;

static client_set subscribers;

/* Not zero while we wait for callbacks to end before we free the memory. */
static callback_guard_pending stopping;

static bool start(void)
{
    if (stopping && !callback_guard_wait())
        return false;
    if (stopping)
        events_stop();
    event_queue_lost = 0;
    if (ring_start(&event_queue, EVENT_QUEUE_SIZE) && aggregates_start() && symbols_start() &&
        own_stacks_start() && per_thread_start())
        events_ready = true;
    else
        events_stop();
    return events_ready;
}

bool events_subscribe(struct client *client)
{
    if (!events_ready && !start())
        return false;
    subscribers |= client_bit(client);
    aggregates_subscribe(client, KIND_BIT(AGGREGATE_THREAD_START) | KIND_BIT(AGGREGATE_THREAD_END),
                         NULL);
    return true;
}

void events_unsubscribe(client_set set)
{
    subscribers &= ~set;
    aggregates_unsubscribe(set);
    event_labels_unsubscribe(set);
}

void events_stop_if_unused(void)
{
    if (events_ready && !subscribers) {
        events_ready = false;
        stopping = CALLBACK_GUARD_ALL;
    }
    if (stopping && callback_guard_poll(&stopping))
        events_stop();
}

void events_stop(void)
{
    events_ready = false;
    stopping = 0;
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
    /* We evict them only after a drain, so that the queue has room for them. */
    aggregates_evict_all();
    return ring_drain(&event_queue, read_entry);
}

void events_flush(void)
{
    aggregates_flush();
    if (!events_ready)
        return;
    stack_queue_flush(subscribers);
    event_labels_flush(subscribers);
    /* We cannot tell which client the lost events were for, so each client gets the total. */
    uint64_t lost = atomic_exchange(&event_queue_lost, 0);
    FOR_EACH_CLIENT (client, lost ? subscribers : 0)
        record_write_fields(&client->out, RECORD_EVENTS_LOST, &(struct number_record){lost});
}

void events_hold(struct definition_table *definitions)
{
    symbols_hold(definitions);
    own_stacks_hold(definitions);
}
