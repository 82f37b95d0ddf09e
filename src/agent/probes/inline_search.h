/*
 * Finds the methods that compiled code may have inlined. Such a method is one that the IL calls,
 * the JIT may inline, and the machine code does not call. The search then goes on in its IL.
 * Agent's thread only.
 */
#ifndef CORSCOPE_AGENT_PROBES_INLINE_SEARCH_H
#define CORSCOPE_AGENT_PROBES_INLINE_SEARCH_H

#include "agent/probes/dynamic_methods.h"
#include "agent/probes/type_index.h"

struct inline_search {
    method_visitor *found; /* may be called more than once for a method */
    void *context;
    struct idmap modules; /* where to look for the targets of virtual calls and delegates */
    struct type_index types;
};

struct compiled_method {
    const struct module *module;
    mdMethodDef method;
    uintptr_t start; /* of JIT-compiled code; or zero for ReadyToRun */
    size_t size;
    bool only_loops; /* search only the loops that can be reached from `il_offset` */
    uint32_t il_offset;
};

void inline_search_method(struct inline_search *search, const struct compiled_method *root);

/* Returns false if a module has unloaded, so that the callees' ids may be invalid. */
bool inline_search_dynamic(struct inline_search *search, const struct dynamic_method *root);

void inline_search_free(struct inline_search *search);

#endif
