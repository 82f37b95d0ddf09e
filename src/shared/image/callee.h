/* Resolves the token of a call instruction to the method that it calls. */
#ifndef CORSCOPE_SHARED_IMAGE_CALLEE_H
#define CORSCOPE_SHARED_IMAGE_CALLEE_H

#include "shared/image/signature.h"

struct callee {
    uint32_t token; /* a MethodDef or a MemberRef */
    struct span name;
    struct span signature;
    struct metadata_type type;
    struct span type_arguments; /* if the type is generic */
};

struct callee callee_of(const struct metadata *metadata, uint32_t token);

/* Whether the callee runs an F# `task {}` that the compiler did not turn into a state machine. */
bool callee_starts_fsharp_task(const struct callee *callee);

#endif
