/*
 * Finds the arguments that a method's lambdas capture.
 *
 * The compiler copies a captured argument into a closure object, and from then on the code changes
 * only that copy. A Release build often stores the closure in no local variable, so the PDB does
 * not say where the copy is, and we search the IL.
 */
#ifndef CORSCOPE_SHARED_IMAGE_CAPTURES_H
#define CORSCOPE_SHARED_IMAGE_CAPTURES_H

#include "shared/base/buffer.h"
#include "shared/image/metadata.h"

struct capture {
    uint32_t closure; /* the token of the closure's type */
    uint32_t made_at; /* the IL offset at which the new closure is on top of the stack */
    struct span field;
};

/*
 * Appends a struct capture for each argument that the method copies into a closure. In a state
 * machine, the arguments are fields of the machine.
 */
void captures_of_arguments(const struct metadata *metadata, struct span code,
                           struct buffer *captures);

/* Whether any code assigns to the closure's copy a second time, or takes its address. */
bool capture_may_change(const struct metadata *metadata, const struct capture *capture);

#endif
