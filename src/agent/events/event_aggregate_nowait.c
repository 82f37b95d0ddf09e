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

/* The words after the kind and the thread. Most are zero, and those take no room in the queue. */
enum {
    WORDS_OFFSET = offsetof(struct event_aggregate, key.peer),
    WORD_COUNT = (sizeof(struct event_aggregate) - WORDS_OFFSET) / sizeof(uint64_t),
};

struct queued_aggregate {
    uint16_t kind;
    uint16_t present; /* a bit for each word */
    pid_t thread;
    uint64_t words[WORD_COUNT];
};

_Static_assert(WORD_COUNT <= 16 && WORDS_OFFSET == sizeof(uint64_t), "each word must have a bit");

static void enqueue(const struct event_aggregate *aggregate)
{
    struct queued_aggregate queued = {(uint16_t)aggregate->key.kind, 0, aggregate->key.thread, {0}};
    memcpy(queued.words, (const uint8_t *)aggregate + WORDS_OFFSET, sizeof(queued.words));
    size_t count = 0;
    for (unsigned i = 0; i < WORD_COUNT; i++) {
        if (!queued.words[i])
            continue;
        queued.words[count++] = queued.words[i];
        queued.present |= (uint16_t)(1U << i);
    }
    size_t size = offsetof(struct queued_aggregate, words) + count * sizeof(uint64_t);
    void *room = event_queue_reserve(aggregate_table->read, size, 0);
    if (room)
        event_queue_commit(memcpy(room, &queued, size));
    else
        event_queue_lost += aggregate->count ? aggregate->count : 1;
}

struct event_aggregate aggregate_unpack(const void *content)
{
    const struct queued_aggregate *queued = content;
    struct event_aggregate aggregate = {.key = {.kind = queued->kind, .thread = queued->thread}};
    uint64_t words[WORD_COUNT];
    for (unsigned i = 0, count = 0; i < WORD_COUNT; i++)
        words[i] = queued->present >> i & 1 ? queued->words[count++] : 0;
    memcpy((uint8_t *)&aggregate + WORDS_OFFSET, words, sizeof(words));
    return aggregate;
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
