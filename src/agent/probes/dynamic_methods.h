/*
 * The dynamic methods that have been compiled, and the methods that their IL names. The runtime
 * lists neither, so this reads its private structures and the objects behind a DynamicMethod,
 * checking each step. Needs cached_read.h. Agent's thread only.
 */
#ifndef CORSCOPE_AGENT_PROBES_DYNAMIC_METHODS_H
#define CORSCOPE_AGENT_PROBES_DYNAMIC_METHODS_H

#include "agent/core/clr.h"
#include "shared/base/buffer.h"

struct dynamic_method {
    uintptr_t start;
    size_t size;
    uint64_t time;       /* when the callees were alive */
    struct span callees; /* FunctionIDs, one for each mention */
};

/* False if it could not find them all, or if a visit was false. */
bool dynamic_methods_each(bool (*visit)(const struct dynamic_method *method, void *context),
                          void *context);

#endif
