/*
 * Builds C# names for the runtime's ids. Each function appends to `out`, and appends nothing if the
 * runtime cannot describe the id.
 */
#ifndef CORSCOPE_AGENT_NAMING_NAMES_H
#define CORSCOPE_AGENT_NAMING_NAMES_H

#include "agent/core/modules.h"

/* Not for dynamic methods. */
void name_method(FunctionID function, struct buffer *out);
void name_type(ClassID type, struct buffer *out);

/* Gives any instantiation of a method the name that a frame of its code would have. */
void name_method_as_shared(FunctionID function, struct buffer *out);

/* Gives a method of an object's exact type the name that a frame of its code would have. */
void name_method_of_type(const struct module *module, mdMethodDef method, ClassID type,
                         struct buffer *out);

/* Names a method as it was declared, with the names of its generic parameters. */
void name_definition(const struct module *module, mdMethodDef method, struct buffer *out);

/* For a type that is not generic. The runtime need not have loaded it. */
void name_declared_type(const struct module *module, mdTypeDef type, struct buffer *out);

#endif
