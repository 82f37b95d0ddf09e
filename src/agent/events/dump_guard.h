/*
 * Keeps another listener's heap-dump keyword from crashing a process with collectible assemblies,
 * as collectors/heap.c describes. An EventListener that asks for every keyword is enough to cause
 * that. The runtime then dumps the heap in our ForceGC, and in a collection of its own whenever a
 * session starts or stops. So we hide the keyword from the runtime during the pauses that we cause.
 */
#ifndef CORSCOPE_AGENT_EVENTS_DUMP_GUARD_H
#define CORSCOPE_AGENT_EVENTS_DUMP_GUARD_H

#include "agent/core/clr.h"

/*
 * The agent's thread calls these around a call that causes such a pause. The first returns whether
 * the process is at risk. If so, wait for the call to finish, since nothing protects it after
 * dump_guard_leave().
 */
bool dump_guard_enter(void);
void dump_guard_leave(void);

/* The suspension callbacks call these, whether or not there is a session. */
void dump_guard_suspension_reached(void);
void dump_guard_suspension_ending(void);

#endif
