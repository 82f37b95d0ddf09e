/*
 * The probers that are registered, and the methods that have been recompiled for them: probed
 * methods, and their inliners. Any thread that may block can use the table.
 */
#ifndef CORSCOPE_AGENT_PROBES_REJIT_TABLE_H
#define CORSCOPE_AGENT_PROBES_REJIT_TABLE_H

#include "agent/probes/rejit.h"

/* A client can use both `watch` and `--calls`. */
enum { MAX_PROBERS = 2 * MAX_CLIENTS };

/* Inside IN_SESSION, these stay valid even if their clients leave. */
struct probers {
    size_t count;
    const struct prober *each[MAX_PROBERS];
};

/* Two parallel arrays, as the runtime takes them. */
struct method_list {
    struct buffer modules;
    struct buffer methods;
};

void method_list_add(struct method_list *list, ModuleID module, mdMethodDef method);
uint32_t method_list_count(const struct method_list *list); /* zero if memory ran out */
ModuleID method_list_module(const struct method_list *list, uint32_t index);
mdMethodDef method_list_method(const struct method_list *list, uint32_t index);
void method_list_free(struct method_list *list);

/* Both return false if they changed nothing. Agent's thread only. */
bool rejit_table_add_prober(const struct prober *prober);
bool rejit_table_remove_prober(const struct prober *prober);

bool rejit_table_has_probers(void);
struct probers rejit_table_probers(void);

/*
 * Records that the prober wants these methods. Returns false if it has left or memory has run out:
 * nothing would revert the methods then, so the caller must not request them.
 */
bool rejit_table_add_methods(const struct prober *prober, const struct method_list *list);

/*
 * Records that the runtime is recompiling a method, and gives the probers that want it, which are
 * none for an inliner. Returns false if the method must keep its own IL, as nothing would revert
 * it.
 */
bool rejit_table_compiling(const struct module *module, mdMethodDef method,
                           struct probers *probers);

struct probers rejit_table_probers_of(const struct module *module, mdMethodDef method);

/* Lists the methods that some prober wants, and the recompiled methods that none wants. */
void rejit_table_list(struct method_list *probed, struct method_list *unprobed);

/* Marks a method as reverted. Returns false instead if a prober wants it after all. */
bool rejit_table_revert(ModuleID module, mdMethodDef method);

/* Lists the methods that are not reverted and were compiled for a prober that has since left. */
void rejit_table_take_outdated(struct method_list *list);

/* Frees the table, unless a prober is registered. */
void rejit_table_free_if_unused(void);

#endif
