/* Asks the runtime for the module, token and generic arguments of a type or a method. */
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

/* Both fail if we do not know the module. The first also fails for an array or a pointer. */
bool instance_of_type(ClassID type, struct instance *instance);
bool instance_of_method(FunctionID function, struct instance *instance, ClassID *type);

ClassID type_parent(ClassID id);
bool type_is_struct(ClassID id);
bool type_is_core(const struct instance *type, const char *namespace, const char *name);

/*
 * Returns the id of a class that has methods and is not generic, or zero if the runtime has not
 * loaded it. GetClassFromToken would load it, which crashes a thread of the agent's.
 */
ClassID class_if_loaded(const struct module *module, mdTypeDef owner);

/* Limits a walk over generic arguments, which can nest without bound and double at each level. */
struct traversal {
    unsigned depth;
    unsigned visited;
    bool as_shared;      /* to treat each reference type as shared code does */
    bool met_references; /* which it then has */
};

static inline bool traversal_may_visit(struct traversal *traversal)
{
    enum { MAX_DEPTH = 40, MAX_VISITED = 512 };
    return traversal->depth < MAX_DEPTH && traversal->visited++ < MAX_VISITED;
}

/* Finds the type that declares a method. Returns false if we do not know its module. */
bool method_owner(FunctionID function, struct metadata_type *owner);
bool method_is(FunctionID function, const char *namespace, const char *type, const char *name);

/*
 * Returns a field's offset from the start of the object, or zero if the class itself declares no
 * such field.
 */
uint32_t field_offset(ClassID type, const char *name);

#endif
