/* Passes a walk of the heap that comes by callbacks on to the snapshot. */
#ifndef CORSCOPE_AGENT_COLLECTORS_MEMORY_HEAP_CALLBACKS_H
#define CORSCOPE_AGENT_COLLECTORS_MEMORY_HEAP_CALLBACKS_H

#include "agent/core/clr.h"

void heap_add_callbacks(ICorProfilerCallbackVtbl *vtbl);

#endif
