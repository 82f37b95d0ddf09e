/* Keeps a process free of collectible assemblies for a moment, if it has none. */
#ifndef CORSCOPE_AGENT_CORE_COLLECTIBLE_LOADS_H
#define CORSCOPE_AGENT_CORE_COLLECTIBLE_LOADS_H

#include "agent/core/clr.h"

/* Whether the process has one, or has had one while the agent was looking. */
bool collectible_loads_seen(void);

/* False, and nothing is held, if one has been seen. Otherwise the first to load waits. */
bool collectible_loads_hold(void);
void collectible_loads_release(void);

void collectible_loads_wrap(ICorProfilerCallbackVtbl *vtbl);

#endif
