#ifndef CORSCOPE_AGENT_COLLECTORS_EXCEPTIONS_H
#define CORSCOPE_AGENT_COLLECTORS_EXCEPTIONS_H

#include "agent/core/clr.h"

void exceptions_add_callbacks(ICorProfilerCallbackVtbl *vtbl);

#endif
