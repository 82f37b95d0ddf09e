/*
 * Heuristics for unwinding code that has no unwind data. Each leaves the unwinder unchanged if it
 * fails. Signal-safe.
 */
#ifndef CORSCOPE_AGENT_UNWIND_GUESS_H
#define CORSCOPE_AGENT_UNWIND_GUESS_H

#include "agent/unwind/unwinder.h"
#include "shared/base/cursor.h"

/*
 * Looks for a return address near the top of the stack. That suits stubs and small leaf functions,
 * which push little or nothing.
 */
bool guess_from_stack_top(struct unwinder *unwinder);

bool guess_from_frame_pointer(struct unwinder *unwinder);

/* Searches the stack for an unknown frame pointer, at least `frame_size` bytes above sp. */
bool guess_frame_pointer(struct unwinder *unwinder, uintptr_t frame_size);

/* Returns how much a native function's prologue subtracts from the stack pointer, or zero. */
uintptr_t guess_local_size(struct cursor prologue);

#endif
