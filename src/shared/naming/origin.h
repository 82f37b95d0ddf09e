/*
 * Names a lambda, or a state machine of F# or Visual Basic, after its origin: the method in which
 * the programmer wrote it. The names from those two compilers omit that method or its class, and no
 * compiler's name says which of the method's lambdas it is. Lists are as in spelling.h.
 */
#ifndef CORSCOPE_SHARED_NAMING_ORIGIN_H
#define CORSCOPE_SHARED_NAMING_ORIGIN_H

#include "shared/base/buffer.h"
#include "shared/image/metadata.h"

/* A type, or one of its methods, with generic arguments that are already spelled. */
struct definition {
    const struct metadata *metadata;
    uint32_t type;
    uint32_t method; /* zero for the type itself */
    struct span type_arguments;
    struct span method_arguments;
};

/*
 * Appends the name. Returns false, and appends nothing, if it is not generated code or we find no
 * origin.
 */
bool origin_spell(struct definition made, struct buffer *out);

/*
 * The same, except that the closures which F# makes for the steps of an `async {}` get the
 * function's own name, as the steps of a C# async method do. That suits a stack, but would inflate
 * a count of calls.
 */
bool origin_spell_frame(struct definition made, struct buffer *out);

/* Whether the name that we build may have words that the method's and its types' names lack. */
bool origin_is_elsewhere(const struct metadata *metadata, uint32_t method);

#endif
