#include "agent/events/event_aggregate.h"

#include "agent/core/threads.h"
#include "agent/events/own_stack.h"
#include "agent/events/symbols.h"
#include "shared/platform/os_thread.h"
#include "shared/platform/pages.h"

static client_set subscribers[AGGREGATE_KIND_LIMIT];
static aggregate_filter *filters[AGGREGATE_KIND_LIMIT];

static struct record_batch batches[MAX_CLIENTS];

void aggregates_subscribe(const struct client *client, aggregate_kinds kinds,
                          aggregate_filter *filter)
{
    for (; kinds; kinds &= kinds - 1) {
        subscribers[__builtin_ctzll(kinds)] |= client_bit(client);
        filters[__builtin_ctzll(kinds)] = filter;
    }
}

void aggregates_unsubscribe(client_set set)
{
    for (size_t kind = 0; kind < AGGREGATE_KIND_LIMIT; kind++)
        subscribers[kind] &= ~set;
    FOR_EACH_CLIENT (client, set)
        record_batch_free(&batches[client->index]);
}

void aggregate_encode_with(client_set set, const struct event_aggregate *aggregate,
                           struct aggregate_ids ids)
{
    const struct recorded_aggregate entry = {
        .kind = aggregate->key.kind,
        .thread = ids.thread,
        .peer = ids.peer,
        .node = ids.node,
        .subject = ids.subject,
        .other = ids.other,
        .labels = ids.labels,
        .detail = aggregate->key.detail,
        .time = aggregate->time,
        .count = aggregate->count,
        .amount = aggregate->amount,
        .largest = aggregate->largest,
    };
    FOR_EACH_CLIENT (client, set) {
        batches[client->index].kind = RECORD_AGGREGATES;
        record_batch_add(&batches[client->index], &entry);
    }
}

void aggregate_encode_at(client_set set, const struct event_aggregate *aggregate, uint32_t node)
{
    struct aggregate_ids ids = {.thread = threads_define_tid(aggregate->key.thread), .node = node};
    ids.peer = threads_define_tid(aggregate->key.peer);
    ids.subject = symbol_id(aggregate->key.subject);
    ids.other = symbol_id(aggregate->key.other);
    ids.labels = event_labels_id(aggregate->key.labels);
    aggregate_encode_with(set, aggregate, ids);
}

static void encode(const void *content)
{
    struct event_aggregate aggregate = aggregate_unpack(content);
    uint32_t kind = aggregate.key.kind;
    client_set set = subscribers[kind];
    if (filters[kind])
        set &= filters[kind](&aggregate.key);
    if (set)
        aggregate_encode_at(set, &aggregate, own_stack_node(aggregate.key.stack));
}

bool aggregates_start(void)
{
    aggregate_table = pages_reserve(sizeof(*aggregate_table));
    if (aggregate_table)
        aggregate_table->read = encode;
    return aggregate_table;
}

void aggregates_stop(void)
{
    pages_release(aggregate_table, sizeof(*aggregate_table));
    aggregate_table = NULL;
}

void aggregates_evict_all(void)
{
    enum { ATTEMPTS = 100, PAUSE_US = 200 };
    for (struct aggregate_slot *slot = aggregate_table->slots;
         slot < aggregate_table->slots + AGGREGATE_SLOTS; slot++) {
        for (int attempt = 0; slot->used && attempt < ATTEMPTS && !aggregate_evict(slot); attempt++)
            os_thread_sleep_us(PAUSE_US);
    }
}

void aggregates_flush(void)
{
    FOR_EACH_CLIENT (client, ALL_CLIENTS)
        client_write_batch(client, &batches[client->index]);
}
