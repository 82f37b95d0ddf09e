/* Finds the methods that a call into another assembly may mean, by their names alone. */
#ifndef CORSCOPE_AGENT_PROBES_TYPE_INDEX_H
#define CORSCOPE_AGENT_PROBES_TYPE_INDEX_H

#include "agent/core/modules.h"
#include "shared/image/callee.h"

/* Of the modules that cannot be unloaded. All zeros is one that is built on first use. */
struct type_index {
    struct idmap last_by_name;
    struct buffer types;
};

typedef void method_visitor(void *context, const struct module *module, mdMethodDef method);

/* `caller` has the token. Overloads with as many parameters are visited too. */
void type_index_resolve(struct type_index *index, const struct module *caller,
                        const struct callee *callee, method_visitor *visit, void *context);
void type_index_free(struct type_index *index);

#endif
