/*
 * Keeps somebody else's heap-dump keyword from crashing a process with collectible assemblies, as
 * collectors/heap.c describes. An EventListener that asks for every keyword is enough: the runtime
 * then dumps the heap in our ForceGC, and in a collection of its own whenever a session starts or
 * stops. So the keyword is hidden from it during the pauses that we cause.
 */
#ifndef CORSCOPE_AGENT_EVENTS_DUMP_GUARD_H
#define CORSCOPE_AGENT_EVENTS_DUMP_GUARD_H

#include "agent/core/clr.h"

/*
 * On the agent's thread, around such a call. The result is whether the danger is there: if so, the
 * call should be waited for, since it is unguarded once it has been given up on.
 */
bool dump_guard_enter(void);
void dump_guard_leave(void);

/* From the callbacks, in or out of a session. */
void dump_guard_suspension_reached(void);
void dump_guard_suspension_ending(void);

#endif
