/* Gives each label set of a process its route, and applies the selection's routes and traces. */
#ifndef CORSCOPE_CLI_ANALYSIS_ROUTE_MAPPER_H
#define CORSCOPE_CLI_ANALYSIS_ROUTE_MAPPER_H

#include "cli/analysis/route_pattern.h"
#include "cli/analysis/view.h"

struct route_mapper {
    const struct recorded_process *process;
    const struct selection *selection;
    /* These three are indexed by the id of a label set. Zero stands for no labels. */
    uint32_t *names; /* the id of the route's name, or zero */
    bool *selected;
    uint32_t *requests; /* its id in the view's profile plus one, once it has one */
    struct idmap roots; /* the results of route_mapper_root() */
};

/* If this is false, a sample without labels may still have been for a request. */
static inline bool process_has_labels(const struct recorded_process *process)
{
    return (process->async_facts & ASYNC_HAS_CALLERS) || process->label_sets;
}

static inline bool is_real_route(const char *route)
{
    return route && strcmp(route, NO_REQUEST) != 0 && strcmp(route, ROUTE_UNKNOWN) != 0;
}

void route_mapper_init(struct route_mapper *mapper, const struct recorded_process *process,
                       const struct selection *selection);
void route_mapper_free(struct route_mapper *mapper);

/*
 * Returns NO_REQUEST if the labels have no route, and ROUTE_UNKNOWN if the process has no labels.
 */
const char *route_mapper_name(const struct route_mapper *mapper, uint32_t labels);

/* The labels' route and ids. */
struct request route_mapper_describe(const struct route_mapper *mapper, uint32_t labels);

/* Returns the id that the labels' request has in the view's profile. */
uint32_t route_mapper_request(struct route_mapper *mapper, struct view *view, uint32_t labels);

/*
 * `root` is where a stack would go, such as under its thread. If stacks are to start with their
 * route, this returns the same place under the route's frame.
 */
uint32_t route_mapper_root(struct route_mapper *mapper, struct view *view, uint32_t root,
                           uint32_t labels);

#endif
