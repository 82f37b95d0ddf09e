/*
 * Names what F# and Visual Basic make of a lambda or a state machine after the method that it was
 * written in. Their own names lack the method, or its class. Lists are those of spelling.h.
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

/* False, with nothing added, if its own name says all that is known. */
bool origin_spell(struct definition made, struct buffer *out);

/*
 * The same, but the closures that F# makes of an `async {}` are named as the function itself, as
 * the steps of an async method are. That suits a stack, though not a count of calls.
 */
bool origin_spell_frame(struct definition made, struct buffer *out);

/* Whether the name may have words that those of the method and its types do not. */
bool origin_is_elsewhere(const struct metadata *metadata, uint32_t method);

#endif
