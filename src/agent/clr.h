#ifndef CORSCOPE_AGENT_CLR_H
#define CORSCOPE_AGENT_CLR_H

#include <corscope/clr.h>

/* Set before any other part of the agent runs, and never released. */
extern ICorProfilerInfo *clr;

#define CLR(method, ...) clr->vtbl->method(clr, __VA_ARGS__)

#endif
