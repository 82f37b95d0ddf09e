#ifndef CORSCOPE_AGENT_COLLECTORS_GC_H
#define CORSCOPE_AGENT_COLLECTORS_GC_H

#include "agent/core/clr.h"

/* The runtime holds its thread lock from the first to the last, so suspensions never overlap. */
void gc_suspension_started(COR_PRF_SUSPEND_REASON reason);
void gc_suspension_reached(void);
void gc_suspension_ending(void);

#endif
