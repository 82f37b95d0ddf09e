#ifndef CORSCOPE_AGENT_SESSION_CALLBACKS_H
#define CORSCOPE_AGENT_SESSION_CALLBACKS_H

#include "agent/core/clr.h"
#include "shared/format/agent_protocol.h"

/* Returns the agent's ICorProfilerCallback object for a role. It is never destroyed. */
ICorProfilerCallback *callbacks_object(enum agent_role role);

#endif
