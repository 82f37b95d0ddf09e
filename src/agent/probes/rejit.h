/*
 * Puts probes into methods by having the runtime recompile them, and takes them out again.
 *
 * Each `watch` and each attached `--calls` registers a prober. A method has one body at a time, so
 * that body holds the probes of all probers that want the method. When a prober joins or leaves,
 * the method is recompiled from its original IL. Calls that are under way finish in the older body.
 * That is harmless, since a prober's probes are the same in every body, and do nothing once it has
 * left.
 */
#ifndef CORSCOPE_AGENT_PROBES_REJIT_H
#define CORSCOPE_AGENT_PROBES_REJIT_H

#include "agent/probes/refusals.h"
#include "agent/probes/rewriter.h"

struct method_list;

/* Any thread may call the two functions, from rejit_start() until the collector's release. */
struct prober {
    /* Calls rejit_want() for each of the module's methods that is to have a probe. */
    void (*select)(void *context, const struct module *module, struct method_list *list);
    /* Fills in `rewriter->probe`, for a method that it wanted. */
    void (*plan)(void *context, struct rewriter *rewriter);
    void *context;
    struct refusals *refusals;
    bool is_innermost; /* it measures nanoseconds, so other probes must run outside its own */
    bool uses_pdbs;    /* `select` is called again when a module is given a PDB */
};

/* Returns false, and adds a refusal, if the method cannot be probed. See rewriter_try(). */
bool rejit_can_probe(const struct module *module, mdMethodDef method, bool wrapped,
                     struct refusals *refusals);

void rejit_want(struct method_list *list, const struct module *module, mdMethodDef method);

/*
 * Returns NULL, or why no probe is in. Adds a `struct probed_method` (unreached.h) to `probed` for
 * each method that was loaded already. Agent's thread only.
 */
const char *rejit_start(const struct prober *prober, struct buffer *probed);

/*
 * Removes the prober's probes, also after a failed start. Methods that no other prober needs get
 * their old code back, and so do the methods that had inlined them. Agent's thread only.
 */
void rejit_stop(const struct prober *prober, struct client *client);

/* The runtime's callbacks call these, once modules_find() knows the module. */
void rejit_module_loaded(ModuleID module);
void rejit_pdb_loaded(ModuleID module);

void rejit_add_callbacks(ICorProfilerCallbackVtbl *vtbl);

#endif
