/*
 * Finds the target type of a pointer, a byref or a function pointer. The profiling API does not
 * give it, so we read the runtime's own description of such a type, its TypeDesc.
 */
#ifndef CORSCOPE_AGENT_NAMING_POINTER_TYPES_H
#define CORSCOPE_AGENT_NAMING_POINTER_TYPES_H

#include "agent/core/clr.h"

struct pointer_type {
    CorElementType element;
    ClassID target; /* or a function's return type; zero if we do not know this runtime's layout */
    uint32_t parameter_count;
    const ClassID *parameters;
};

/* Returns false for any other kind of type. */
bool pointer_type_read(ClassID type, struct pointer_type *pointer);

#endif
