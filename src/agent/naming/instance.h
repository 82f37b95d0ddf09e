/* A type or a method with its generic arguments, as the runtime describes it. */
#ifndef CORSCOPE_AGENT_NAMING_INSTANCE_H
#define CORSCOPE_AGENT_NAMING_INSTANCE_H

#include "agent/core/modules.h"

enum { MAX_ARGUMENTS = 32 };

struct instance {
    struct module *module;
    mdToken token;
    uint32_t argument_count;
    ClassID arguments[MAX_ARGUMENTS];
};

/* Both fail if the module is not known, and the first for an array or a pointer. */
bool instance_of_type(ClassID type, struct instance *instance);
bool instance_of_method(FunctionID function, struct instance *instance, ClassID *type);

/* One pass over generic arguments, which can nest without bound and double at each level. */
struct traversal {
    unsigned depth;
    unsigned visited;
};

static inline bool traversal_may_visit(struct traversal *traversal)
{
    enum { MAX_DEPTH = 40, MAX_VISITED = 512 };
    return traversal->depth < MAX_DEPTH && traversal->visited++ < MAX_VISITED;
}

/* The type that declares a method. False if its module is not known. */
bool method_owner(FunctionID function, struct metadata_type *owner);
bool method_is(FunctionID function, const char *namespace, const char *type, const char *name);

/* From the start of the object, for a field that the class itself declares. Zero if it has none. */
uint32_t field_offset(ClassID type, const char *name);

#endif
