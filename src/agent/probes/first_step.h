/*
 * An async method is a stub that starts a state machine. The stub may have been inlined into code
 * that cannot be recompiled, as happens to a controller's action. The machine's MoveNext has a
 * catch block, so the JIT never inlines it. When no probe saw the stub, the first call of MoveNext
 * (the first step) therefore counts as the call.
 */
#ifndef CORSCOPE_AGENT_PROBES_FIRST_STEP_H
#define CORSCOPE_AGENT_PROBES_FIRST_STEP_H

#include "agent/probes/rewriter.h"

/* Whether the method is such a MoveNext. */
bool first_step_is_in(const struct metadata *metadata, mdMethodDef method);

/* Adds IL for the start of MoveNext, which pushes 1 in the first step and 0 in the others. */
void first_step_test(const struct rewriter *rewriter, struct buffer *code);

#endif
