/* Undoing frames of native code by its .eh_frame. Signal-safe. */
#ifndef CORSCOPE_AGENT_UNWIND_NATIVE_H
#define CORSCOPE_AGENT_UNWIND_NATIVE_H

#include "agent/unwind/eh_frame.h"

/* `address` is within the running instruction or the call. */
enum step native_step(struct unwinder *unwinder, const struct library *library, uintptr_t address);

#endif
