/*
 * The runtime's breakpoints, of which one of the user's, or a step, may have many.
 *
 * A thread passes one by running a copy of the instruction. If that faults, as at a null
 * dereference, the runtime does not take it for managed code, and the process dies. So a method's
 * traps are lifted while a thread is at such an instruction, and it runs alone until it has thrown.
 * A trap stays in the code for as long as any thread is in it, so the others that are go first.
 */
#ifndef CORSCOPE_CLI_DEBUGGER_TRAPS_H
#define CORSCOPE_CLI_DEBUGGER_TRAPS_H

#include "cli/debugger/assemblies.h"
#include "cli/debugger/notices.h"

/* NULL if the runtime refuses. */
ICorDebugFunctionBreakpoint *assembly_set_trap(const struct assembly *assembly, uint32_t method,
                                               uint32_t il_offset);
void trap_remove(ICorDebugFunctionBreakpoint *trap);

/* Returns whether the notice was only about that, and is to be ignored. */
bool traps_take_notice(const struct notice *notice);

/* Call it before each resumption. It decides which threads run, and whether traps are lifted. */
void traps_prepare_to_run(void);

/* If so, throws must be reported, and the process stopped and prepared again every few ms. */
bool traps_guard_fault(void);

#endif
