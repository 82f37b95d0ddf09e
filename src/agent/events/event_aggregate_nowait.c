#include "agent/events/event_aggregate.h"

#include "shared/base/idmap.h"

#include <string.h>

struct tally_table *tally_table;

static struct tally_slot *slot_for(const struct tally_key *key)
{
    uint64_t small = idmap_pair((uint32_t)key->thread, (uint32_t)key->peer * 67 + key->detail);
    uint64_t mixed = key->stack + key->subject * 3 + key->other * 5 + small * 31 + key->kind;
    return &tally_table->slots[hash_u64(mixed) % TALLY_SLOTS];
}

static void send(const struct tally *tally)
{
    void *room = journal_reserve(tally_table->read, sizeof(*tally), 0);
    if (room)
        journal_commit(memcpy(room, tally, sizeof(*tally)));
    else
        journal_lost += tally->count ? tally->count : 1;
}

static bool try_hold(struct tally_slot *slot)
{
    return !atomic_exchange_explicit(&slot->held, true, memory_order_acquire);
}

static void let_go(struct tally_slot *slot, bool used)
{
    atomic_store_explicit(&slot->used, used, memory_order_relaxed);
    atomic_store_explicit(&slot->held, false, memory_order_release);
}

void tally_add(const struct tally *tally)
{
    struct tally_slot *slot = slot_for(&tally->key);
    if (!try_hold(slot)) {
        send(tally);
        return;
    }
    struct tally *sum = &slot->tally;
    if (slot->used && memcmp(&sum->key, &tally->key, sizeof(sum->key)) == 0) {
        sum->count += tally->count;
        sum->duration += tally->duration;
        sum->longest = tally->longest > sum->longest ? tally->longest : sum->longest;
    } else {
        if (slot->used)
            send(sum);
        *sum = *tally;
    }
    let_go(slot, true);
}

bool tally_evict(struct tally_slot *slot)
{
    if (!try_hold(slot))
        return false;
    if (slot->used)
        send(&slot->tally);
    let_go(slot, false);
    return true;
}
