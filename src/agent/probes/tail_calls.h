/*
 * A probe runs after a method's last call, so that call cannot stay a tail call. F# asks for a tail
 * call at the end of most functions, but a program depends on it only if such calls form a cycle.
 */
#ifndef CORSCOPE_AGENT_PROBES_TAIL_CALLS_H
#define CORSCOPE_AGENT_PROBES_TAIL_CALLS_H

#include "agent/core/modules.h"

/* Whether each chain of explicit tail calls from the method is known to end. */
bool tail_calls_end(const struct module *module, mdMethodDef method);

#endif
