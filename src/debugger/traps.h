/*
 * The runtime's breakpoints, of which one of the user's, or a step, may have many.
 *
 * A thread passes one by running a copy of the instruction. If that faults, as at a null
 * dereference, the runtime does not take it for managed code, and the process dies. So a method's
 * traps are lifted while a thread is at such an instruction, until it has thrown.
 */
#ifndef CORSCOPE_DEBUGGER_TRAPS_H
#define CORSCOPE_DEBUGGER_TRAPS_H

#include "debugger/assemblies.h"

/* NULL if the runtime refuses. */
ICorDebugFunctionBreakpoint *assembly_set_trap(const struct assembly *assembly, uint32_t method,
                                               uint32_t il_offset);
void trap_remove(ICorDebugFunctionBreakpoint *trap);

/* Call it for a thread that is at a breakpoint, or at the end of a step. */
void traps_lift_if_faulting(ICorDebugThread *thread);
bool traps_are_lifted(void);

/* Those of threads that have moved on. While the process is held; `thrower` may be NULL. */
void traps_restore(ICorDebugThread *thrower);

#endif
