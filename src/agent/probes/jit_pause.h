/*
 * .NET 8 crashes if it is asked to recompile a method while the JIT is inlining that method: it
 * then asks itself to recompile the inliner, with a wrong module id. So the agent makes its request
 * while nothing is being compiled.
 */
#ifndef CORSCOPE_AGENT_PROBES_JIT_PAUSE_H
#define CORSCOPE_AGENT_PROBES_JIT_PAUSE_H

#include <corscope/clr.h>
#include <stdbool.h>

/*
 * Delays other threads' new compilations, and waits for those under way. Returns false if they do
 * not end in time. Call jit_resume() in either case. Only one thread at a time may do this. On .NET
 * 9 and later it does nothing.
 */
bool jit_pause(void);
void jit_resume(void);

void jit_pause_compilation_finished(void);
void jit_pause_wrap(ICorProfilerCallbackVtbl *vtbl);

#endif
