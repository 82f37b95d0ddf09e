/*
 * A probe must run after a method's last call, which is then no tail call. F# asks for one at the
 * end of most functions, but a program depends on that only where such calls go round in a circle.
 */
#ifndef CORSCOPE_AGENT_PROBES_TAIL_CALLS_H
#define CORSCOPE_AGENT_PROBES_TAIL_CALLS_H

#include "agent/core/modules.h"

/* Whether each chain of explicit tail calls from the method is known to end. */
bool tail_calls_end(const struct module *module, mdMethodDef method);

#endif
