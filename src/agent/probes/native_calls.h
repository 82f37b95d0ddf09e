/*
 * Which methods a piece of JIT-compiled x86-64 code calls, and so has not inlined there. The code
 * is searched for byte patterns rather than decoded, and a match counts only if it leads to a
 * method's entry. Needs cached_read.h.
 */
#ifndef CORSCOPE_AGENT_PROBES_NATIVE_CALLS_H
#define CORSCOPE_AGENT_PROBES_NATIVE_CALLS_H

#include "shared/base/idmap.h"

struct native_calls {
    struct idmap called; /* from how many places, by method_key() */
    /* What the guard of an inlined virtual call or delegate may compare with. */
    struct idmap methods; /* by method_key(), to their modules */
    struct idmap types;   /* and their base types; among these ClassIDs are mere numbers */
    bool is_lowest_tier;  /* false if it has no loop, whatever its tier */
};

void native_calls_find(struct native_calls *calls, uintptr_t start, size_t size);
void native_calls_free(struct native_calls *calls);

#endif
