/* Ways past code that has no unwind data. Each leaves the state alone if it fails. Signal-safe. */
#ifndef CORSCOPE_AGENT_UNWIND_GUESS_H
#define CORSCOPE_AGENT_UNWIND_GUESS_H

#include "agent/unwind/unwinder.h"

typedef bool is_code_function(uintptr_t address);

/* For stubs and small leaves, which push little or nothing. */
bool guess_from_stack_top(struct unwinder *unwinder, is_code_function *is_code);

bool guess_from_frame_pointer(struct unwinder *unwinder);

#endif
