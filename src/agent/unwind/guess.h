/* Ways past code that has no unwind data. Each leaves the state alone if it fails. Signal-safe. */
#ifndef CORSCOPE_AGENT_UNWIND_GUESS_H
#define CORSCOPE_AGENT_UNWIND_GUESS_H

#include "agent/unwind/unwinder.h"
#include "shared/base/cursor.h"

/* For stubs and small leaves, which push little or nothing. */
bool guess_from_stack_top(struct unwinder *unwinder);

bool guess_from_frame_pointer(struct unwinder *unwinder);

/* Finds an unknown frame pointer, at least `frame_size` bytes above the stack pointer. */
bool guess_frame_pointer(struct unwinder *unwinder, uintptr_t frame_size);

/* What a native function's prologue subtracts from the stack pointer, or zero. */
uintptr_t guess_local_size(struct cursor prologue);

#endif
