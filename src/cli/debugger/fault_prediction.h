/* Decodes an instruction to predict a fault that .NET would turn into an exception. */
#ifndef CORSCOPE_CLI_DEBUGGER_FAULT_PREDICTION_H
#define CORSCOPE_CLI_DEBUGGER_FAULT_PREDICTION_H

#include "cli/debugger/thread_context.h"

/* Whether the thread's next instruction will dereference null, divide by zero, or overflow in a
 * division. */
bool instruction_will_fault(const struct thread_context *context);

/*
 * Makes a null dereference harmless, by changing its base register to point at unused stack of the
 * thread. Returns the instruction's size, or zero if we cannot do that or the instruction does not
 * fall through to the next.
 */
uint32_t instruction_defuse(struct thread_context *context);

#endif
