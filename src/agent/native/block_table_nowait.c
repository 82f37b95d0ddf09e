#include "agent/native/block_slots.h"

/* A tag is an address, below a serial number that is never zero. */
enum { ADDRESS_BITS = 48, SERIALS = 0xffff };

_Atomic uint8_t block_ways_used[BLOCK_GROUPS];
struct block_slots *block_slots;

static uint64_t address_in(uint64_t tag)
{
    return tag & ((UINT64_C(1) << ADDRESS_BITS) - 1);
}

bool block_table_add(uintptr_t address, const struct native_birth *birth)
{
    uint32_t group = block_group_of(address);
    for (uint32_t way = 0; way < BLOCK_WAYS; way++) {
        uint32_t slot = block_slot_of(group, way);
        if (!atomic_compare_exchange_strong(&block_slots->tags[slot], &(uint64_t){0},
                                            BLOCK_SLOT_CLAIMED))
            continue;
        block_slots->births[slot] = *birth;
        uint64_t serial = block_slots->serial++ % SERIALS + 1;
        block_slots->tags[slot] = serial << ADDRESS_BITS | address_in(address);
        block_ways_used[group] |= (uint8_t)(1U << way);
        return true;
    }
    return false;
}

/* Only the block's owner removes it, so nobody else changes its slot meanwhile. */
void block_table_remove(uintptr_t address)
{
    uint32_t group = block_group_of(address);
    for (unsigned ways = address ? block_ways_used[group] : 0; ways; ways &= ways - 1) {
        uint32_t way = (uint32_t)__builtin_ctz(ways);
        _Atomic uint64_t *tag = &block_slots->tags[block_slot_of(group, way)];
        if (address_in(*tag) == address_in(address)) {
            block_ways_used[group] &= (uint8_t) ~(1U << way);
            *tag = 0;
        }
    }
}
