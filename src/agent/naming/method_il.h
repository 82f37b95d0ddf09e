/*
 * Reads a method's IL as the compiler wrote it. The hooks replace the IL of the methods that they
 * trace, but PDBs and probes refer to offsets in the original.
 */
#ifndef CORSCOPE_AGENT_NAMING_METHOD_IL_H
#define CORSCOPE_AGENT_NAMING_METHOD_IL_H

#include "agent/core/modules.h"
#include "shared/image/il.h"

/* Returns an empty span if the runtime has no IL for the method. */
struct span method_il(const struct module *module, mdMethodDef method);

/* Parses it into `il`, which must be zeroed. The caller frees the clauses, also after a failure. */
bool method_il_read(const struct module *module, mdMethodDef method, struct il_method *il);

/* Gives the method other IL for the rest of the process's life. Returns false on failure. */
bool method_il_replace(const struct module *module, mdMethodDef method, struct span il);

#endif
