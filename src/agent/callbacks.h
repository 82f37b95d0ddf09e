#ifndef CORSCOPE_AGENT_CALLBACKS_H
#define CORSCOPE_AGENT_CALLBACKS_H

#include "agent/clr.h"

/* The agent's one ICorProfilerCallback object, which is never destroyed. */
ICorProfilerCallback *callbacks_object(void);

#endif
