#ifndef CORSCOPE_AGENT_COLLECTORS_HEAP_SUMMARY_H
#define CORSCOPE_AGENT_COLLECTORS_HEAP_SUMMARY_H

#include "agent/core/clr.h"

/* They only add to counters, so they are safe at any time and never wait. */
void heap_summary_add_callbacks(ICorProfilerCallbackVtbl *vtbl);
void heap_summary_suspension_started(COR_PRF_SUSPEND_REASON reason);
void heap_summary_suspension_ending(void);

#endif
