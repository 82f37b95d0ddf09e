/*
 * Holds the runtime's main profiler slot for a heap walk in a running process. The runtime allows
 * such walks only to a main profiler that asks while it is being attached, and keeps background GC
 * off until that profiler has detached.
 */
#ifndef CORSCOPE_AGENT_CORE_MAIN_SLOT_H
#define CORSCOPE_AGENT_CORE_MAIN_SLOT_H

#include "agent/core/clr.h"

/* Call it from InitializeForAttach. It waits for any background collection in progress. */
HRESULT main_slot_take(void);
bool main_slot_is_held(void);

/* Detaches, and returns whether the runtime confirmed it. Either way `clr` is no longer usable. */
bool main_slot_return(void);
bool main_slot_is_returned(void);

/* Call it from ProfilerDetachSucceeded. */
void main_slot_detached(void);

#endif
