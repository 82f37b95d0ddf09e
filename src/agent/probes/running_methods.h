/* Lists the methods that are on the threads' stacks. Agent's thread only. */
#ifndef CORSCOPE_AGENT_PROBES_RUNNING_METHODS_H
#define CORSCOPE_AGENT_PROBES_RUNNING_METHODS_H

#include "shared/base/idmap.h"

/*
 * Suspends the process for about as long as a small garbage collection does, and maps each frame's
 * return address to its FunctionID. It suspends it again, up to a limit, for a thread that the
 * runtime would not walk. Returns false on failure.
 */
bool running_methods_list(struct idmap *functions);

#endif
