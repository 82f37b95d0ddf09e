/* Makes the IL of a method that the runtime is recompiling, with the probes of all its probers. */
#ifndef CORSCOPE_AGENT_PROBES_REJIT_BODY_H
#define CORSCOPE_AGENT_PROBES_REJIT_BODY_H

#include "agent/core/clr.h"

/* GetReJITParameters calls this, inside IN_SESSION. */
void rejit_body_give(ModuleID id, mdMethodDef method, ICorProfilerFunctionControl *control);

#endif
