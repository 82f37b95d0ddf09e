/* Puts probes into a process's methods by having them compiled again, and takes them out. */
#ifndef CORSCOPE_AGENT_PROBES_REJIT_H
#define CORSCOPE_AGENT_PROBES_REJIT_H

#include "agent/probes/rewriter.h"

struct method_list;

/* Probes serve one client at a time. */
extern struct client *probing_client;

/* Both are called on any thread. */
struct prober {
    /* Calls rejit_want() for each of the module's methods that is to have a probe. */
    void (*choose)(const struct module *module, struct method_list *list);
    /* Fills the rewriter's plan in. False if the method only inlined one that has a probe. */
    bool (*plan)(struct rewriter *rewriter);
};

/* False, after refusing it, if it cannot have a probe. See rewriter_try() for `wrapped`. */
bool rejit_can(const struct module *module, mdMethodDef method, bool wrapped);

void rejit_want(struct method_list *list, const struct module *module, mdMethodDef method);

/*
 * Agent's thread only. Returns NULL, or why it cannot. Adds a `struct probed_method` (unreached.h)
 * for each method that was loaded already.
 */
const char *rejit_start(const struct prober *prober, struct buffer *probed);

/* Gives the probed methods their old code back, and those that had inlined them. */
void rejit_stop(void);

/* From the callback, once the module is known. */
void rejit_module_loaded(ModuleID module);

void rejit_add_callbacks(ICorProfilerCallbackVtbl *vtbl);

#endif
