/*
 * Sets the runtime's breakpoints in IL. One of the user's breakpoints, or one step, may need many.
 *
 * This module also works around a runtime bug. A thread gets past a breakpoint by running a copy of
 * the instruction. If the copy faults, as on a null dereference, the runtime does not recognise it
 * as managed code and the process dies. So while a thread is at such an instruction, we lift the
 * method's breakpoints and run that thread alone until it has thrown. A breakpoint stays in the
 * code as long as any thread is in it, so we first let the other threads there move on.
 */
#ifndef CORSCOPE_CLI_DEBUGGER_RUNTIME_BREAKPOINTS_H
#define CORSCOPE_CLI_DEBUGGER_RUNTIME_BREAKPOINTS_H

#include "cli/debugger/assemblies.h"
#include "cli/debugger/debug_events.h"

/* Returns NULL if the runtime refuses. */
ICorDebugFunctionBreakpoint *runtime_breakpoint_set(const struct assembly *assembly,
                                                    uint32_t method, uint32_t il_offset);
void runtime_breakpoint_remove(ICorDebugFunctionBreakpoint *breakpoint);

/*
 * Call it for each debug event. Returns true if the event belongs to the workaround, and the caller
 * must ignore it.
 */
bool runtime_breakpoints_take_event(const struct debug_event *event);

/* Call it before each resume. It decides which threads run, and whether to lift breakpoints. */
void runtime_breakpoints_prepare_to_run(void);

/*
 * Whether the workaround is active. If so, the caller must turn throw events on, and every few
 * milliseconds stop the process and prepare it to run again.
 */
bool runtime_breakpoints_guard_fault(void);

#endif
