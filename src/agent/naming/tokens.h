/*
 * The names behind a module's metadata tokens. Each function appends UTF-8 to `out`.
 *
 * They are read straight from the loaded image. Asking the runtime for IMetaDataImport would turn
 * the module's metadata into its writable form for good, which takes a lock on every later access
 * by the application. That is left for Reflection.Emit and Hot Reload, which have done so already.
 */
#ifndef CORSCOPE_AGENT_NAMING_TOKENS_H
#define CORSCOPE_AGENT_NAMING_TOKENS_H

#include "agent/core/modules.h"

/* With its namespace. Returns the enclosing type, or zero. */
mdTypeDef token_type_name(const struct module *module, mdTypeDef token, struct buffer *out);
/* Returns the type that declares it. */
mdTypeDef token_method_name(const struct module *module, mdMethodDef token, struct buffer *out);
/* Appends nothing if there is no such parameter. */
void token_generic_parameter(const struct module *module, mdToken owner, uint32_t number,
                             struct buffer *out);

#endif
