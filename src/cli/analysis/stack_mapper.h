/*
 * Turns one process's recorded stacks, which are made of addresses, into a profile's stacks, which
 * are made of named frames. A few addresses become two frames.
 */
#ifndef CORSCOPE_CLI_ANALYSIS_STACK_MAPPER_H
#define CORSCOPE_CLI_ANALYSIS_STACK_MAPPER_H

#include "cli/analysis/inlined_handlers.h"
#include "cli/analysis/profile.h"
#include "cli/analysis/selection.h"
#include "cli/analysis/stack_links.h"

/* Facts about the frames of a stack, from its root down to some node. */
enum stack_trait {
    STACK_UNKNOWN = 1,
    STACK_TRUNCATED = 2,
    STACK_INCLUDED = 4,
    STACK_EXCLUDED = 8,
};

unsigned traits_of_name(const struct selection *selection, const char *name);

/* Whether a stack with these traits passes the selection's --include and --exclude patterns. */
bool traits_pass(const struct selection *selection, unsigned traits);

struct stack_mapper {
    const struct recorded_process *process;
    const struct selection *selection;
    struct profile *profile;
    struct stack_links links;
    struct inlined_handlers handlers;

    /* These four arrays are indexed by the id of a recorded node. */
    uint32_t *frames;       /* the innermost frame at the node's address */
    uint32_t *outer_frames; /* where its other frames start in `frame_lists`; zero for none */
    uint8_t *traits;
    uint32_t *placed; /* its node under the profile's root; an array, since every sample reads it */

    uint32_t *frame_lists; /* each list is a count, then that many frames, outermost first */
    struct idmap placed_elsewhere; /* the same as `placed`, for stacks under any other node */
    uint32_t *path;
};

void stack_mapper_init(struct stack_mapper *mapper, const struct recorded_process *process,
                       const struct selection *selection, struct profile *profile);
void stack_mapper_free(struct stack_mapper *mapper);

/* Adds a recorded stack to the profile under `root`, and returns the node of its leaf. */
uint32_t stack_mapper_place(struct stack_mapper *mapper, uint32_t root, uint32_t recorded_node);

/* Prefetches a stack that will be placed soon. A large tree does not fit the processor's caches. */
static inline void stack_mapper_expect(const struct stack_mapper *mapper, uint32_t recorded_node)
{
    __builtin_prefetch(&mapper->profile->nodes[mapper->placed[recorded_node]].self);
}

#endif
