/*
 * The stack walker. Each frame is undone by the unwind data of whatever produced its code: the
 * runtime's tables for JIT and ReadyToRun code, .eh_frame for native code. Frame pointers are the
 * last resort, since they lie in prologues, epilogues and frameless functions. Signal-safe.
 */
#ifndef CORSCOPE_AGENT_UNWIND_WALK_H
#define CORSCOPE_AGENT_UNWIND_WALK_H

#include "agent/unwind/libraries.h"
#include "agent/unwind/unwind_cache.h"

enum { MAX_STACK_DEPTH = 4096, MAX_WALK_FRAMES = MAX_STACK_DEPTH + 1 };

/* Stand-ins for the code of kinds CODE_UNKNOWN, CODE_TRUNCATED and CODE_STUB, by kind. */
extern struct code marker_code[CODE_STUB + 1];

/*
 * Fills `frames` leaf first and returns their number. A stack that does not reach its thread's
 * first function ends in an unknown or a truncated marker, never in a false root.
 */
uint32_t walk_stack(const ucontext_t *context, struct unwind_cache *cache,
                    struct frame frames[MAX_WALK_FRAMES]);

/*
 * Is shown the registers of each frame before it is undone, and may be NULL. To see more than pc,
 * sp and fp, walk without cached steps.
 */
typedef void walk_observer(struct unwinder *unwinder, void *context);

uint32_t walk_from(const struct unwinder *start, struct unwind_cache *cache,
                   struct frame frames[MAX_WALK_FRAMES], walk_observer *observe, void *context);

#endif
