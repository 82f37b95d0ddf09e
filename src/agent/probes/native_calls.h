/*
 * Finds the methods that JIT-compiled code calls, and so has not inlined at that place. Each
 * processor's folder has its own implementation. Call cached_read_start() first.
 */
#ifndef CORSCOPE_AGENT_PROBES_NATIVE_CALLS_H
#define CORSCOPE_AGENT_PROBES_NATIVE_CALLS_H

#include "shared/base/idmap.h"

struct native_calls {
    struct idmap called; /* the number of call sites, by method_key() */
    /* The constants that the guard of an inlined virtual call or delegate may compare with. */
    struct idmap methods; /* by method_key(), to their modules */
    struct idmap types;   /* ClassIDs and their base types, mixed with other constants */
    bool is_lowest_tier;  /* is detected only in a method that has a loop */
};

void native_calls_find(struct native_calls *calls, uintptr_t start, size_t size);
void native_calls_free(struct native_calls *calls);

#endif
