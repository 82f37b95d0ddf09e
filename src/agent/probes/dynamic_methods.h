/*
 * Finds the dynamic methods that have been compiled, and the methods that their IL refers to. The
 * runtime's API does not list them, so this searches the memory that holds compiled code. Call
 * cached_read_start() first. Agent's thread only.
 */
#ifndef CORSCOPE_AGENT_PROBES_DYNAMIC_METHODS_H
#define CORSCOPE_AGENT_PROBES_DYNAMIC_METHODS_H

#include "agent/core/clr.h"
#include "shared/base/buffer.h"

struct dynamic_method {
    uintptr_t start;
    size_t size;
    uint64_t time;       /* a time at which the callees' ids were valid */
    struct span callees; /* FunctionIDs, one for each reference in the IL */
};

/* Returns false if it could not find them all, or if `visit` returned false. */
bool dynamic_methods_each(bool (*visit)(const struct dynamic_method *method, void *context),
                          void *context);

#endif
