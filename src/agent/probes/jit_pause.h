/*
 * .NET 8 crashes if it is asked to recompile a method while the JIT is inlining that method: it
 * then asks itself to recompile the inliner, with a wrong module id. So the request is made at a
 * moment when nothing is being compiled.
 */
#ifndef CORSCOPE_AGENT_PROBES_JIT_PAUSE_H
#define CORSCOPE_AGENT_PROBES_JIT_PAUSE_H

#include <corscope/clr.h>
#include <stdbool.h>

/*
 * Holds other threads' new compilations, and waits for those under way. False if they would not
 * end. Call the second either way. One thread at a time; later runtimes are not paused.
 */
bool jit_pause(void);
void jit_resume(void);

void jit_pause_compilation_finished(void);
void jit_pause_wrap(ICorProfilerCallbackVtbl *vtbl);

#endif
