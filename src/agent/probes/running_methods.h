/* The methods that are on the threads' stacks at one moment. Agent's thread only. */
#ifndef CORSCOPE_AGENT_PROBES_RUNNING_METHODS_H
#define CORSCOPE_AGENT_PROBES_RUNNING_METHODS_H

#include "shared/base/idmap.h"

/*
 * Pauses the process, as for a small collection, and fills in the FunctionID of each frame, by its
 * return address. False if it could not.
 */
bool running_methods_list(struct idmap *functions);

#endif
