/*
 * Looks up the names of a module's metadata tokens. Each function appends UTF-8 to `out`.
 *
 * We read the names straight from the loaded image. Asking the runtime for IMetaDataImport would
 * convert the module's metadata to its writable form for good, and every later access by the
 * application would then take a lock. So we use that interface only for tokens from Reflection.Emit
 * and Hot Reload, which have converted the metadata already.
 */
#ifndef CORSCOPE_AGENT_NAMING_TOKENS_H
#define CORSCOPE_AGENT_NAMING_TOKENS_H

#include "agent/core/modules.h"

/* Appends the name with its namespace. Returns the enclosing type, or zero. */
mdTypeDef token_type_name(const struct module *module, mdTypeDef token, struct buffer *out);
/* Returns the type that declares the method. */
mdTypeDef token_method_name(const struct module *module, mdMethodDef token, struct buffer *out);
/* Appends nothing if there is no such parameter. */
void token_generic_parameter(const struct module *module, mdToken owner, uint32_t number,
                             struct buffer *out);

#endif
