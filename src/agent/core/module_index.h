/* Finds a module without a lock, for signal handlers. modules.c keeps the index up to date. */
#ifndef CORSCOPE_AGENT_CORE_MODULE_INDEX_H
#define CORSCOPE_AGENT_CORE_MODULE_INDEX_H

#include "agent/core/modules.h"

/*
 * The caller must have a reason why the module cannot be unloaded meanwhile, such as a live object
 * of one of its types. Returns NULL if the module is not known, or did not fit in the index.
 */
const struct module *module_index_find(ModuleID id);

/* The caller must serialise these. */
void module_index_add(const struct module *module);
void module_index_remove(ModuleID id);

#endif
