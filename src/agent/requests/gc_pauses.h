/* A clock that runs only while the garbage collector has the application's threads stopped. */
#ifndef CORSCOPE_AGENT_REQUESTS_GC_PAUSES_H
#define CORSCOPE_AGENT_REQUESTS_GC_PAUSES_H

#include "agent/core/clr.h"

#include <stdbool.h>

void gc_pauses_add_callbacks(ICorProfilerCallbackVtbl *vtbl);

/* Only the difference between two results means anything. Never waits. */
uint64_t gc_pauses_until(uint64_t now);

bool gc_pause_is_under_way(void);

/* Call it before using the clock, since the callbacks may have been turned off during a pause. */
void gc_pauses_reset(void);

#endif
