/* Briefly stops a process from loading its first collectible assembly. */
#ifndef CORSCOPE_AGENT_CORE_COLLECTIBLE_LOADS_H
#define CORSCOPE_AGENT_CORE_COLLECTIBLE_LOADS_H

#include "agent/core/clr.h"

/* Whether the agent has seen a collectible assembly in this process. */
bool collectible_loads_seen(void);

/* Makes a thread that loads one wait until the release. Fails if one has been seen already. */
bool collectible_loads_hold(void);
void collectible_loads_release(void);

void collectible_loads_wrap(ICorProfilerCallbackVtbl *vtbl);

#endif
