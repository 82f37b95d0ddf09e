/* Classifies the types and methods that F# and Visual Basic generate for the code in a method. */
#ifndef CORSCOPE_SHARED_NAMING_ORIGIN_LINK_H
#define CORSCOPE_SHARED_NAMING_ORIGIN_LINK_H

#include "shared/image/metadata.h"

/* One generated type or method in the chain from the source method to the code being named. */
struct link {
    uint32_t type;
    uint32_t method;
    enum { LINK_MACHINE, LINK_LAMBDA, LINK_FUNCTION } kind;
    struct span binding; /* the F# binding that it is named after, if the source has one */
};

/* Fills in the kind and the binding. Returns false if the programmer wrote both type and method. */
bool link_read(const struct metadata *metadata, struct link *link);

/*
 * Whether a closure is a step of an `async {}`. A step returns the rest of the computation. A
 * lambda whose body is an `async {}` returns the same type, but unlike a step it takes a real
 * argument and is not inside another step. A `task {}` has such steps too, in a Debug build.
 */
bool link_is_step(const struct metadata *metadata, struct link link, bool is_in_step);

#endif
