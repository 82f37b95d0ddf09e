#include "agent/events/event_aggregate.h"

#include "shared/base/idmap.h"

#include <string.h>

struct aggregate_table *aggregate_table;

static struct aggregate_slot *slot_for(const struct aggregate_key *key)
{
    uint64_t small = idmap_pair((uint32_t)key->thread, (uint32_t)key->peer * 67 + key->detail);
    uint64_t mixed = key->stack + key->subject * 3 + key->other * 5 + small * 31 + key->kind;
    mixed += key->labels.route * 7 + key->labels.ids.trace_low * 11 + key->labels.ids.span * 13;
    return &aggregate_table->slots[hash_u64(mixed) % AGGREGATE_SLOTS];
}

static void enqueue(const struct event_aggregate *aggregate)
{
    void *room = event_queue_reserve(aggregate_table->read, sizeof(*aggregate), 0);
    if (room)
        event_queue_commit(memcpy(room, aggregate, sizeof(*aggregate)));
    else
        event_queue_lost += aggregate->count ? aggregate->count : 1;
}

static bool try_hold(struct aggregate_slot *slot)
{
    return !atomic_exchange_explicit(&slot->held, true, memory_order_acquire);
}

static void let_go(struct aggregate_slot *slot, bool used)
{
    atomic_store_explicit(&slot->used, used, memory_order_relaxed);
    atomic_store_explicit(&slot->held, false, memory_order_release);
}

void aggregate_add(const struct event_aggregate *aggregate)
{
    struct aggregate_slot *slot = slot_for(&aggregate->key);
    if (!try_hold(slot)) {
        enqueue(aggregate);
        return;
    }
    struct event_aggregate *sum = &slot->aggregate;
    if (slot->used && memcmp(&sum->key, &aggregate->key, sizeof(sum->key)) == 0) {
        sum->count += aggregate->count;
        sum->amount += aggregate->amount;
        sum->largest = aggregate->largest > sum->largest ? aggregate->largest : sum->largest;
    } else {
        if (slot->used)
            enqueue(sum);
        *sum = *aggregate;
    }
    let_go(slot, true);
}

bool aggregate_evict(struct aggregate_slot *slot)
{
    if (!try_hold(slot))
        return false;
    if (slot->used)
        enqueue(&slot->aggregate);
    let_go(slot, false);
    return true;
}
