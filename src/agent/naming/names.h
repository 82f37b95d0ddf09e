/* The C# names of the runtime's ids. Each appends to `out`, and nothing if the runtime won't say.
 */
#ifndef CORSCOPE_AGENT_NAMING_NAMES_H
#define CORSCOPE_AGENT_NAMING_NAMES_H

#include "agent/core/modules.h"

/* Not for dynamic methods. */
void name_method(FunctionID function, struct buffer *out);
void name_type(ClassID type, struct buffer *out);

/* As it was declared, with the names of its generic parameters. */
void name_definition(const struct module *module, mdMethodDef method, struct buffer *out);

/* One that is not generic, and need not be loaded. */
void name_declared_type(const struct module *module, mdTypeDef type, struct buffer *out);

#endif
