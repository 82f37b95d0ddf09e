#ifndef CORSCOPE_AGENT_COLLECTORS_LIVE_H
#define CORSCOPE_AGENT_COLLECTORS_LIVE_H

#include "agent/core/clr.h"

/* Puts what following every object needs in front of the table's own callbacks. */
void live_wrap(ICorProfilerCallbackVtbl *vtbl);

#endif
