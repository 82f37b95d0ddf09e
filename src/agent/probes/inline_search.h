/*
 * Which methods a piece of compiled code may have inlined: those that its IL calls, that the JIT
 * may inline, and that its machine code does not call; and so on from those. Agent's thread only.
 */
#ifndef CORSCOPE_AGENT_PROBES_INLINE_SEARCH_H
#define CORSCOPE_AGENT_PROBES_INLINE_SEARCH_H

#include "agent/probes/dynamic_methods.h"
#include "agent/probes/type_index.h"

struct inline_search {
    method_visitor *found; /* may be told of a method more than once */
    void *context;
    struct idmap modules; /* in which the targets of virtual calls and delegates are sought */
    struct type_index types;
};

struct compiled_method {
    const struct module *module;
    mdMethodDef method;
    uintptr_t start; /* of JIT-compiled code; or zero for ReadyToRun */
    size_t size;
    bool only_loops; /* those that can be reached from `il_offset` */
    uint32_t il_offset;
};

void inline_search_method(struct inline_search *search, const struct compiled_method *root);

/* False if a module was unloaded, so that its callees can no longer be trusted. */
bool inline_search_dynamic(struct inline_search *search, const struct dynamic_method *root);

void inline_search_free(struct inline_search *search);

#endif
