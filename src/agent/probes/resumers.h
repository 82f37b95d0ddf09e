/*
 * Probes the few methods of the core library that resume async work or run a task. A traced call
 * can thus tell, without walking its stack, that the calls below it are not its callers.
 */
#ifndef CORSCOPE_AGENT_PROBES_RESUMERS_H
#define CORSCOPE_AGENT_PROBES_RESUMERS_H

#include "agent/probes/rewriter.h"

bool resumer_is(const struct module *module, mdMethodDef method);

/* Fills in `rewriter->probe`, for the call trees of this generation. */
void resumer_plan(struct rewriter *rewriter, uint32_t generation);

#endif
