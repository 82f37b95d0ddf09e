/*
 * Decides which methods can get their old code back while other methods are still probed.
 *
 * A method's old code may hold an inlined copy of a probed method, and calls of that copy would go
 * uncounted. The runtime does not tell which probed method an inliner was recompiled for. So this
 * follows the calls in the IL, and accepts a method only if the JIT's rules exclude such a copy.
 */
#ifndef CORSCOPE_AGENT_PROBES_REVERTIBLE_H
#define CORSCOPE_AGENT_PROBES_REVERTIBLE_H

#include "agent/probes/rejit_table.h"

/* Adds the recompiled methods that are safe to revert. Agent's thread only. */
void revertible_list(struct method_list *list);

#endif
