/*
 * An argument that a lambda uses is copied into a closure, and only that copy changes from then on.
 * A Release build often keeps the closure in no variable, so the PDB does not lead to it.
 */
#ifndef CORSCOPE_SHARED_IMAGE_CAPTURES_H
#define CORSCOPE_SHARED_IMAGE_CAPTURES_H

#include "shared/base/buffer.h"
#include "shared/image/metadata.h"

struct capture {
    uint32_t closure; /* its type */
    uint32_t made_at; /* the offset in the IL at which the new closure is on top of the stack */
    struct span field;
};

/* Appends one for each argument that the method copies. In a state machine those are fields. */
void captures_of_arguments(const struct metadata *metadata, struct span code,
                           struct buffer *captures);

/* Whether any code assigns to the copy again, or takes its address. */
bool capture_may_change(const struct metadata *metadata, const struct capture *capture);

#endif
