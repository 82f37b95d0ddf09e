/* Charges each of the user's methods with the library code and the runtime's work beneath it. */
#ifndef CORSCOPE_CLI_ANALYSIS_OWN_WEIGHTS_H
#define CORSCOPE_CLI_ANALYSIS_OWN_WEIGHTS_H

#include "cli/analysis/profile.h"

struct frame_weight {
    const struct profile_frame *frame; /* NULL if the weight is zero */
    uint64_t weight;
};

struct own_weight {
    struct frame_weight method;
    struct frame_weight call; /* the heaviest library method or function that it calls itself */
    struct frame_weight work; /* the heaviest kind of the runtime's work, at any depth */
};

/*
 * Returns an stb_ds array, heaviest first, for a finished profile. If `nodes` is given, only the
 * nodes marked there count.
 */
struct own_weight *own_weights_of(const struct profile *profile, const bool *nodes);

#endif
