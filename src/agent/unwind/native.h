/* Unwinds frames of native code with its .eh_frame data. Signal-safe. */
#ifndef CORSCOPE_AGENT_UNWIND_NATIVE_H
#define CORSCOPE_AGENT_UNWIND_NATIVE_H

#include "agent/unwind/eh_frame.h"

/* `address` is inside the running instruction or, for a caller, inside its call instruction. */
enum step native_step(struct unwinder *unwinder, const struct library *library, uintptr_t address);

#endif
