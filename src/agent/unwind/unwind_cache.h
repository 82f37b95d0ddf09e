/*
 * How frames that were met before are undone, without their unwind data. Walks are rare, so what
 * they cost is the memory that they touch: a shortcut is half a cache line, and lies beside those
 * learned in the same walk. Taking one keeps only pc, sp and fp right. Signal-safe.
 */
#ifndef CORSCOPE_AGENT_UNWIND_UNWIND_CACHE_H
#define CORSCOPE_AGENT_UNWIND_UNWIND_CACHE_H

#include "agent/unwind/code.h"
#include "agent/unwind/unwinder.h"

enum { MAX_SHORTCUTS = 2048 };

struct shortcut {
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
struct shortcuts {
    uint64_t removals; /* of the code map, before any of these was learned */
    uint32_t count;
    uint16_t index[2 * MAX_SHORTCUTS]; /* positions in `learned`, from 1 */
    struct shortcut learned[MAX_SHORTCUTS];
};

/* Where a frame was, before it was undone. */
struct origin {
    uintptr_t key;
    uintptr_t sp;
    uintptr_t fp;
    bool fp_unknown;
};

struct origin origin_of(const struct unwinder *unwinder);

void shortcuts_forget_removed_code(struct shortcuts *shortcuts);

/* NULL if there is none for the unwinder's state. */
const struct shortcut *shortcuts_find(struct shortcuts *shortcuts, const struct unwinder *unwinder);
enum step shortcut_take(const struct shortcut *shortcut, struct unwinder *unwinder);

/* Follows a step by unwind data that led to the caller, or found the root. */
void shortcuts_learn(struct shortcuts *shortcuts, struct origin origin,
                     const struct unwinder *unwinder, struct frame frame, bool may_unload);

#endif
