/* The stubs that compiled code calls on entry and exit. They do not use the C convention. */
#ifndef CORSCOPE_AGENT_PROBES_X86_64_CALL_HOOKS_H
#define CORSCOPE_AGENT_PROBES_X86_64_CALL_HOOKS_H

#include <corscope/profiler_types.h>

/* They save the registers, and call call_hook_enter() and call_hook_leave(). */
FunctionEnter3 machine_enter_hook, machine_leave_hook;

/* Calls both as compiled code would. */
void machine_call_hooks(uint64_t cookie);

#endif
