#ifndef CORSCOPE_AGENT_COLLECTORS_ALLOC_H
#define CORSCOPE_AGENT_COLLECTORS_ALLOC_H

#include "agent/core/clr.h"

void alloc_add_callbacks(ICorProfilerCallbackVtbl *vtbl);

#endif
