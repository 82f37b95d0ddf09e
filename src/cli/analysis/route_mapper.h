/* Gives each label set of a process its route, and applies the selection's routes and traces. */
#ifndef CORSCOPE_CLI_ANALYSIS_ROUTE_MAPPER_H
#define CORSCOPE_CLI_ANALYSIS_ROUTE_MAPPER_H

#include "cli/analysis/profile.h"
#include "cli/analysis/selection.h"

#define NO_REQUEST "[no request]"

struct route_mapper {
    const struct recorded_process *process;
    const struct selection *selection;
    /* These two are indexed by the id of a label set. Zero stands for no labels. */
    uint32_t *names; /* the id of the route's name, or zero */
    bool *selected;
};

void route_mapper_init(struct route_mapper *mapper, const struct recorded_process *process,
                       const struct selection *selection);
void route_mapper_free(struct route_mapper *mapper);

/* Returns NO_REQUEST if the labels have no route. */
const char *route_mapper_name(const struct route_mapper *mapper, uint32_t labels);

/*
 * `root` is where a stack would go, such as under its thread. If stacks are to start with their
 * route, this returns the same place under the route's frame.
 */
uint32_t route_mapper_root(const struct route_mapper *mapper, struct profile *profile,
                           uint32_t root, uint32_t labels);

#endif
