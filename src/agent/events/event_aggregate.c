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

void tally_encode_with(const struct tally *tally, struct tally_ids ids)
{
    const struct tally_key *key = &tally->key;
    uint64_t time_us = tally->time / NS_PER_US;
    buffer_add_uleb(&encoded, key->kind);
    buffer_add_sleb(&encoded, (int64_t)(time_us - last_time_us));
    buffer_add_uleb(&encoded, ids.thread);
    buffer_add_uleb(&encoded, ids.peer);
    buffer_add_uleb(&encoded, ids.node);
    buffer_add_uleb(&encoded, ids.subject);
    buffer_add_uleb(&encoded, ids.other);
    buffer_add_uleb(&encoded, key->detail);
    buffer_add_uleb(&encoded, tally->count);
    buffer_add_uleb(&encoded, tally->duration);
    buffer_add_uleb(&encoded, tally->longest);
    last_time_us = time_us;
}

void tally_encode_at(const struct tally *tally, uint32_t node)
{
    struct tally_ids ids = {.thread = threads_define_tid(tally->key.thread), .node = node};
    ids.peer = threads_define_tid(tally->key.peer);
    ids.subject = symbol_id(tally->key.subject);
    ids.other = symbol_id(tally->key.other);
    tally_encode_with(tally, ids);
}

static void encode(const void *content)
{
    const struct tally *tally = content;
    tally_encode_at(tally, own_stack_node(tally->key.stack));
}

bool tallies_start(void)
{
    tally_table = pages_reserve(sizeof(*tally_table));
    if (tally_table)
        tally_table->read = encode;
    return tally_table;
}

void tallies_stop(void)
{
    pages_release(tally_table, sizeof(*tally_table));
    tally_table = NULL;
    buffer_free(&encoded);
    last_time_us = 0;
}

void tallies_evict_all(void)
{
    enum { ATTEMPTS = 100, PAUSE_US = 200 };
    for (struct tally_slot *slot = tally_table->slots; slot < tally_table->slots + TALLY_SLOTS;
         slot++) {
        for (int attempt = 0; slot->used && attempt < ATTEMPTS && !tally_evict(slot); attempt++)
            usleep(PAUSE_US);
    }
}

void tallies_flush(void)
{
    channel_write_batch(RECORD_TALLIES, &encoded);
}
