/*
 * An async method is a stub that starts a state machine. The stub may have been inlined where no
 * probe can reach it, as a controller's action is. The machine's MoveNext has a catch block and is
 * never inlined, so its first step stands for the call wherever the stub was not seen.
 */
#ifndef CORSCOPE_AGENT_PROBES_FIRST_STEP_H
#define CORSCOPE_AGENT_PROBES_FIRST_STEP_H

#include "agent/probes/rewriter.h"

/* Whether the method is such a MoveNext. */
bool first_step_is_in(const struct metadata *metadata, mdMethodDef method);

/* Adds IL to its start that pushes 1 if the machine has not run before, and else 0. */
void first_step_test(const struct rewriter *rewriter, struct buffer *code);

#endif
