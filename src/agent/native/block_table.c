#include "agent/native/block_slots.h"
#include "shared/platform/pages.h"

#include <string.h>

bool block_table_start(void)
{
    block_slots = pages_reserve(sizeof(*block_slots));
    return block_slots;
}

void block_table_stop(void)
{
    if (block_slots)
        memset((void *)block_ways_used, 0, sizeof(block_ways_used));
    pages_release(block_slots, sizeof(*block_slots));
    block_slots = NULL;
}

static void visit_if_new(uint32_t slot, void (*visit)(struct block_id, const struct native_birth *))
{
    struct block_id id = {slot, block_slots->tags[slot]};
    if (id.tag <= BLOCK_SLOT_CLAIMED || id.tag == block_slots->visited[slot])
        return;
    /* Another block may take the slot while we copy, so we check the tag again afterwards. */
    struct native_birth birth = block_slots->births[slot];
    atomic_thread_fence(memory_order_acquire);
    if (block_slots->tags[slot] != id.tag)
        return;
    block_slots->visited[slot] = id.tag;
    visit(id, &birth);
}

void block_table_each_new(void (*visit)(struct block_id id, const struct native_birth *birth))
{
    for (uint32_t first = 0; first < BLOCK_GROUPS; first += sizeof(uint64_t)) {
        uint64_t ways;
        memcpy(&ways, (const void *)&block_ways_used[first], sizeof(ways));
        for (; ways; ways &= ways - 1) {
            uint32_t bit = (uint32_t)__builtin_ctzll(ways);
            visit_if_new(block_slot_of(first + bit / BLOCK_WAYS, bit % BLOCK_WAYS), visit);
        }
    }
}

bool block_table_has(struct block_id id)
{
    if (block_slots->tags[id.slot] == id.tag)
        return true;
    /* Serial numbers wrap around, so a later block may get this very tag. */
    if (block_slots->visited[id.slot] == id.tag)
        block_slots->visited[id.slot] = 0;
    return false;
}
