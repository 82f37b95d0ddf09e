/*
 * Traces the selected methods of a launched program with the runtime's enter, leave and tail-call
 * hooks. The runtime accepts hooks only at start-up, so they serve only the launching client.
 */
#ifndef CORSCOPE_AGENT_PROBES_HOOKS_H
#define CORSCOPE_AGENT_PROBES_HOOKS_H

#include "agent/probes/rewriter.h"
#include "agent/probes/traced_methods.h"

/* Must be called during the runtime's Initialize callback. Returns NULL, or the error. */
const char *hooks_start(struct traced_methods *methods);

/* The hooks stay in the compiled code, and do nothing once the client's call trees have stopped. */
void hooks_stop(void);

/* Adds what the hooks need to a body that is being made for another client's probes. */
void hooks_plan(struct rewriter *rewriter);

/* Puts the hooks' callbacks in front of those that the table has. */
void hooks_wrap(ICorProfilerCallbackVtbl *vtbl);

#endif
