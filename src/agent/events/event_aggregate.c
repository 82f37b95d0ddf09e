#include "agent/events/event_aggregate.h"

#include "agent/core/channel.h"
#include "agent/core/threads.h"
#include "agent/events/own_stack.h"
#include "agent/events/symbols.h"
#include "shared/base/clock.h"
#include "shared/platform/linux/pages.h"

#include <unistd.h>

static struct buffer encoded;
static uint64_t last_time_us;

void aggregate_encode_with(const struct event_aggregate *aggregate, struct aggregate_ids ids)
{
    const struct aggregate_key *key = &aggregate->key;
    uint64_t time_us = aggregate->time / NS_PER_US;
    buffer_add_uleb(&encoded, key->kind);
    buffer_add_sleb(&encoded, (int64_t)(time_us - last_time_us));
    buffer_add_uleb(&encoded, ids.thread);
    buffer_add_uleb(&encoded, ids.peer);
    buffer_add_uleb(&encoded, ids.node);
    buffer_add_uleb(&encoded, ids.subject);
    buffer_add_uleb(&encoded, ids.other);
    buffer_add_uleb(&encoded, key->detail);
    buffer_add_uleb(&encoded, aggregate->count);
    buffer_add_uleb(&encoded, aggregate->duration);
    buffer_add_uleb(&encoded, aggregate->longest);
    last_time_us = time_us;
}

void aggregate_encode_at(const struct event_aggregate *aggregate, uint32_t node)
{
    struct aggregate_ids ids = {.thread = threads_define_tid(aggregate->key.thread), .node = node};
    ids.peer = threads_define_tid(aggregate->key.peer);
    ids.subject = symbol_id(aggregate->key.subject);
    ids.other = symbol_id(aggregate->key.other);
    aggregate_encode_with(aggregate, ids);
}

static void encode(const void *content)
{
    const struct event_aggregate *aggregate = content;
    aggregate_encode_at(aggregate, own_stack_node(aggregate->key.stack));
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
    buffer_free(&encoded);
    last_time_us = 0;
}

void aggregates_evict_all(void)
{
    enum { ATTEMPTS = 100, PAUSE_US = 200 };
    for (struct aggregate_slot *slot = aggregate_table->slots;
         slot < aggregate_table->slots + AGGREGATE_SLOTS; slot++) {
        for (int attempt = 0; slot->used && attempt < ATTEMPTS && !aggregate_evict(slot); attempt++)
            usleep(PAUSE_US);
    }
}

void aggregates_flush(void)
{
    channel_write_batch(RECORD_AGGREGATES, &encoded);
}
