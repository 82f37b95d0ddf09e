/* Finds the methods that a call into another assembly may refer to, by name. */
#ifndef CORSCOPE_AGENT_PROBES_TYPE_INDEX_H
#define CORSCOPE_AGENT_PROBES_TYPE_INDEX_H

#include "agent/core/modules.h"
#include "shared/image/callee.h"

/* Lists the types of the modules that cannot unload. Zero it, and it is built on first use. */
struct type_index {
    struct idmap last_by_name;
    struct buffer types;
};

typedef void method_visitor(void *context, const struct module *module, mdMethodDef method);

/* `caller` is the module of the call. Overloads with similar parameters are visited too. */
void type_index_resolve(struct type_index *index, const struct module *caller,
                        const struct callee *callee, method_visitor *visit, void *context);
void type_index_free(struct type_index *index);

#endif
