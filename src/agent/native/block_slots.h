/* The memory behind block_table.h, for its two files. */
#ifndef CORSCOPE_AGENT_NATIVE_BLOCK_SLOTS_H
#define CORSCOPE_AGENT_NATIVE_BLOCK_SLOTS_H

#include "agent/native/block_table.h"

enum { BLOCK_SLOTS = BLOCK_GROUPS * BLOCK_WAYS };

/* The tag of a slot that is being filled. A free slot has zero. */
enum { BLOCK_SLOT_CLAIMED = 1 };

extern struct block_slots {
    _Atomic uint64_t tags[BLOCK_SLOTS];
    uint64_t visited[BLOCK_SLOTS]; /* the tag that the agent's thread saw last */
    struct native_birth births[BLOCK_SLOTS];
    atomic_uint serial;
} * block_slots;

/* Most blocks are in their group's first way, so this order leaves most pages untouched. */
static inline uint32_t block_slot_of(uint32_t group, uint32_t way)
{
    return way * BLOCK_GROUPS + group;
}

#endif
