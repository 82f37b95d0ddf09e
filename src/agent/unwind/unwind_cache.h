/*
 * Caches how to unwind each address, so that later walks need not read its unwind data.
 *
 * Walks are far apart in time, so their cost is mostly cache misses. A cached step therefore takes
 * half a cache line, and lies next to the others from the same walk. It restores only pc, sp and
 * fp. Signal-safe.
 */
#ifndef CORSCOPE_AGENT_UNWIND_UNWIND_CACHE_H
#define CORSCOPE_AGENT_UNWIND_UNWIND_CACHE_H

#include "agent/unwind/code.h"
#include "agent/unwind/unwinder.h"

enum { MAX_CACHED_STEPS = 2048 };

struct cached_step {
    uintptr_t key;
    struct code *code;
    uint32_t offset;
    uint32_t size;     /* from sp or fp up to the caller's sp */
    uint16_t pc_depth; /* of the return address below the caller's sp; zero at the root */
    uint16_t fp_depth; /* the same for the saved fp; zero if fp is unchanged */
    bool from_fp;
    bool may_unload; /* a native library: code_map_removals does not count its unload */
};

/* Only one walker may use a cache at a time. All zeros is an empty one. */
struct unwind_cache {
    uint64_t removals; /* code_map_removals from before we cached any of these steps */
    uint32_t count;
    uint16_t index[2 * MAX_CACHED_STEPS]; /* positions in `steps`, from 1 */
    struct cached_step steps[MAX_CACHED_STEPS];
};

/* The unwinder's state before a step. */
struct step_start {
    uintptr_t key;
    uintptr_t sp;
    uintptr_t fp;
    bool fp_unknown;
};

struct step_start step_start_of(const struct unwinder *unwinder);

void unwind_cache_forget_removed_code(struct unwind_cache *cache);

/* Returns NULL if no cached step applies to the unwinder's state. */
const struct cached_step *unwind_cache_find(struct unwind_cache *cache,
                                            const struct unwinder *unwinder);
enum step cached_step_take(const struct cached_step *step, struct unwinder *unwinder);

/* Caches the step just taken. Call it after unwind data has led to the caller or found the root. */
void unwind_cache_add(struct unwind_cache *cache, struct step_start start,
                      const struct unwinder *unwinder, struct frame frame, bool may_unload);

#endif
