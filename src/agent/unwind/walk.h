/*
 * The stack walker. It unwinds each frame with the unwind data of its code: the runtime's tables
 * for JIT and ReadyToRun code, and .eh_frame for native code. Frame pointers are the last resort,
 * since they give wrong callers in prologues, epilogues and frameless functions. Signal-safe.
 */
#ifndef CORSCOPE_AGENT_UNWIND_WALK_H
#define CORSCOPE_AGENT_UNWIND_WALK_H

#include "agent/unwind/libraries.h"
#include "agent/unwind/unwind_cache.h"

/*
 * A stack also has room for a marker at its root, for one of the runtime's work, and for async
 * callers between two markers.
 */
enum {
    MAX_STACK_DEPTH = 4096,
    MAX_ASYNC_CALLERS = 512,
    MAX_WALK_FRAMES = MAX_STACK_DEPTH + 2 + MAX_ASYNC_CALLERS + 2,
};

/* The `code` of frames that have no machine code of their own, indexed by kind. */
extern struct code marker_code[CODE_KINDS_END];

/*
 * A walk calls its observer, if not NULL, with each frame's registers before it unwinds that frame.
 * Only pc, sp and fp are valid unless the walk has no cache.
 */
typedef void walk_observer(struct unwinder *unwinder, void *context);

/*
 * Each fills `frames`, leaf first, and returns their number. If the walk does not reach the
 * thread's outermost function, the last frame is an unknown or truncated marker, so that no frame
 * passes for the root.
 */
uint32_t walk_stack(const machine_context *interrupted, struct unwind_cache *cache,
                    struct frame frames[MAX_WALK_FRAMES], walk_observer *observe, void *context);
uint32_t walk_from(const struct unwinder *start, struct unwind_cache *cache,
                   struct frame frames[MAX_WALK_FRAMES], walk_observer *observe, void *context);

/* The same, but stops after `limit` frames. `frames` has room for those and a marker. */
uint32_t walk_innermost(const struct unwinder *start, struct unwind_cache *cache, uint32_t limit,
                        struct frame *frames, walk_observer *observe, void *context);

#endif
