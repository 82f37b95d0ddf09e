/*
 * What the hooks do, on the application's threads. A hook's caller may hold any lock, so nothing
 * here waits. It must also cost only a few nanoseconds for a block that is not sampled.
 */
#ifndef CORSCOPE_AGENT_NATIVE_NATIVE_SAMPLES_H
#define CORSCOPE_AGENT_NATIVE_NATIVE_SAMPLES_H

#include "agent/core/clr.h"
#include "agent/native/block_table.h"
#include "shared/base/idmap.h"
#include "shared/format/format.h"

/* While it is set, the block table and events.h must be ready. */
extern atomic_bool native_sampling_is_on;

enum { RANDOM_LANE_BITS = 8 };

/*
 * The states of random number generators. Threads are spread over them by their stack addresses. If
 * two share one, they may draw the same number, but each draw is still fair.
 */
extern struct random_lane {
    _Alignas(64) _Atomic uint64_t state;
} random_lanes[1 << RANDOM_LANE_BITS];

/* The chance is the size divided by NATIVE_SAMPLE_BYTES, whatever was allocated before. */
static inline bool native_is_sampled(size_t size)
{
    const uint64_t step = 0x9e3779b97f4a7c15U;
    uint64_t stack = ((uintptr_t)&size >> 18) * step;
    _Atomic uint64_t *lane = &random_lanes[stack >> (64 - RANDOM_LANE_BITS)].state;
    uint64_t state = atomic_load_explicit(lane, memory_order_relaxed) + step;
    atomic_store_explicit(lane, state, memory_order_relaxed);
    return hash_u64(state ^ stack) >> (64 - NATIVE_SAMPLE_BITS) < size;
}

void native_sample_block(uintptr_t address, size_t size, const WCHAR *function);
void native_forget_block(uintptr_t address);

static inline void native_freeing(uintptr_t address)
{
    if (__builtin_expect(block_table_may_have(address), false))
        native_forget_block(address);
}

/* Returns the block, which may be NULL. */
static inline void *native_allocated(void *block, size_t size, const WCHAR *function)
{
    /* An earlier block here was freed by a call that we did not see. It must not pass for a leak.
     */
    native_freeing((uintptr_t)block);
    if (__builtin_expect(native_is_sampled(size), false))
        native_sample_block((uintptr_t)block, size, function);
    return block;
}

/* Every anonymous mapping is recorded, since one may later be cut up or grow. */
void native_mapped(uintptr_t start, size_t size);

/* The old range goes away. If the new size is not zero, its content moves to the new range. */
void native_remapped(uintptr_t old, size_t old_size, uintptr_t start, size_t size);

#endif
