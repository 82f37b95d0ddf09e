/*
 * Heap walks in a running process. The runtime allows them only to a main profiler that asks while
 * it is being attached, and keeps background GC off until that profiler has detached.
 */
#ifndef CORSCOPE_AGENT_CORE_MAIN_SLOT_H
#define CORSCOPE_AGENT_CORE_MAIN_SLOT_H

#include "agent/core/clr.h"

/* From InitializeForAttach. It waits for a background collection that is under way. */
HRESULT main_slot_take(void);
bool main_slot_is_borrowed(void);

/* Detaches, and returns whether the runtime confirmed it. Either way `clr` is no longer usable. */
bool main_slot_return(void);
bool main_slot_is_returned(void);

/* From ProfilerDetachSucceeded. */
void main_slot_detached(void);

#endif
