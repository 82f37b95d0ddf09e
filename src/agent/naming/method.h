/* Collects all that the recording needs about a method, while its FunctionID is still valid. */
#ifndef CORSCOPE_AGENT_NAMING_METHOD_H
#define CORSCOPE_AGENT_NAMING_METHOD_H

#include "agent/core/modules.h"
#include "shared/format/format.h"
#include "shared/image/async_methods.h"
#include "shared/image/drivers.h"

struct method_description {
    struct module *module; /* for a dynamic method, NULL or that of the handler that it calls */
    mdMethodDef token;
    enum async_role role;
    enum driver_role driver;
    enum code_tier tier;               /* symbols/bodies.h sets this and the next two */
    uint32_t as_callee;                /* for symbols/inlined_calls.h */
    struct buffer inlinable_calls;     /* the entries of a RECORD_INLINABLE_CALLS */
    struct buffer name;                /* empty if the runtime could not name it */
    struct buffer il_map;              /* the entries of a RECORD_IL_MAP */
    struct buffer collectible_modules; /* ModuleIDs; unloading any of them unloads the method */
};

/*
 * `code_start` selects one of the method's compiled bodies, and is zero for an inlined method.
 * Returns NULL if memory ran out.
 */
struct method_description *method_describe(FunctionID function, uintptr_t code_start);
struct method_description *method_describe_dynamic(FunctionID function);

/* For a state machine's MoveNext. Its IL map goes by the machine's state plus one. */
struct method_description *method_describe_suspended(ClassID machine);

void method_description_free(struct method_description *description);

bool method_dies_with(const struct method_description *description, ModuleID module);

/*
 * Whether the id can become invalid: the method, or a generic argument, is in a collectible
 * assembly.
 */
bool method_is_collectible(FunctionID function);

/* Whether such an assembly may be unloaded already. Asking for the IL map would then crash. */
bool method_may_be_dead(FunctionID function);

bool type_is_collectible(ClassID type);

#endif
