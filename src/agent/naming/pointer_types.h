/*
 * What a pointer, a reference or a function pointer points to. The profiling API will not say, so
 * this reads the runtime's own description of such a type, its TypeDesc.
 */
#ifndef CORSCOPE_AGENT_NAMING_POINTER_TYPES_H
#define CORSCOPE_AGENT_NAMING_POINTER_TYPES_H

#include "agent/core/clr.h"

struct pointer_type {
    CorElementType element;
    ClassID target; /* or a function's result; zero on a runtime whose layout is not known */
    uint32_t parameter_count;
    const ClassID *parameters;
};

/* False for any other type. */
bool pointer_type_read(ClassID type, struct pointer_type *pointer);

#endif
