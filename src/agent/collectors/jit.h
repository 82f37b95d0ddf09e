#ifndef CORSCOPE_AGENT_COLLECTORS_JIT_H
#define CORSCOPE_AGENT_COLLECTORS_JIT_H

#include "agent/core/clr.h"

/* All but those that end a compilation, which the code map needs too. */
void jit_add_callbacks(ICorProfilerCallbackVtbl *vtbl);
void jit_compilation_finished(FunctionID function);

#endif
