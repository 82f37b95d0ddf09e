/*
 * How frames that were met before are undone, without their unwind data. Walks are rare, so what
 * they cost is the memory that they touch: a cached step is half a cache line, and lies beside
 * those learned in the same walk. Taking one keeps only pc, sp and fp right. Signal-safe.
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
    uint16_t pc_depth; /* below the caller's sp; zero at the root */
    uint16_t fp_depth; /* the same; zero if the caller has the same fp */
    bool from_fp;
    bool may_unload; /* with no removal from the code map */
};

/* For one walker at a time. All zeros is empty. */
struct unwind_cache {
    uint64_t removals; /* of the code map, before any of these was learned */
    uint32_t count;
    uint16_t index[2 * MAX_CACHED_STEPS]; /* positions in `learned`, from 1 */
    struct cached_step learned[MAX_CACHED_STEPS];
};

/* Where a frame was, before it was undone. */
struct origin {
    uintptr_t key;
    uintptr_t sp;
    uintptr_t fp;
    bool fp_unknown;
};

struct origin origin_of(const struct unwinder *unwinder);

void unwind_cache_forget_removed_code(struct unwind_cache *cache);

/* NULL if there is none for the unwinder's state. */
const struct cached_step *unwind_cache_find(struct unwind_cache *cache,
                                            const struct unwinder *unwinder);
enum step cached_step_take(const struct cached_step *step, struct unwinder *unwinder);

/* Follows a step by unwind data that led to the caller, or found the root. */
void unwind_cache_add(struct unwind_cache *cache, struct origin origin,
                      const struct unwinder *unwinder, struct frame frame, bool may_unload);

#endif
