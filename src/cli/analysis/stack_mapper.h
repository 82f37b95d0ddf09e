/* Carries one process's recorded stacks, which are addresses, into a profile, which is names. */
#ifndef CORSCOPE_CLI_ANALYSIS_STACK_MAPPER_H
#define CORSCOPE_CLI_ANALYSIS_STACK_MAPPER_H

#include "cli/analysis/profile.h"
#include "cli/analysis/selection.h"

/* What a stack has in it, from its root down to a node. */
enum stack_trait {
    STACK_UNKNOWN = 1,
    STACK_TRUNCATED = 2,
    STACK_INCLUDED = 4,
    STACK_EXCLUDED = 8,
};

unsigned traits_of_name(const struct selection *selection, const char *name);

/* Whether the selection's patterns let a stack through. */
bool traits_pass(const struct selection *selection, unsigned traits);

struct stack_mapper {
    const struct recorded_process *process;
    const struct selection *selection;
    struct profile *profile;
    uint32_t *frames; /* these three go by recorded node */
    uint8_t *traits;
    uint32_t *placed; /* under the profile's root; an array, since every sample looks here */
    struct idmap placed_elsewhere;
    uint32_t *path;
};

void stack_mapper_init(struct stack_mapper *mapper, const struct recorded_process *process,
                       const struct selection *selection, struct profile *profile);
void stack_mapper_free(struct stack_mapper *mapper);

/* The profile's node for a recorded stack placed under `root`. */
uint32_t stack_mapper_place(struct stack_mapper *mapper, uint32_t root, uint32_t recorded_node);

/* A large tree does not fit the processor's caches, so it pays to say what will be placed soon. */
static inline void stack_mapper_expect(const struct stack_mapper *mapper, uint32_t recorded_node)
{
    __builtin_prefetch(&mapper->profile->nodes[mapper->placed[recorded_node]].self);
}

#endif
