/* Which part of a recording to show, and how to split it. */
#ifndef CORSCOPE_CLI_ANALYSIS_SELECTION_H
#define CORSCOPE_CLI_ANALYSIS_SELECTION_H

#include "cli/recording/recording.h"

/* All zeros selects everything. The lists are stb_ds arrays; any one entry may match. */
struct selection {
    const char **processes;
    const char **threads;
    const char **include;
    const char **exclude;
    const char **mine; /* these two correct whose code is the user's; see authors.h */
    const char **not_mine;
    const char **route_patterns;
    char **routes;            /* those that the patterns mean; see route_choice.h */
    struct trace_ids *traces; /* without their spans */
    uint64_t slower_than;     /* for the requests view; zero for all requests */
    const char *why;          /* the type whose holders the heap view is to show */
    const char **during;
    /* Reading the recording fills in its spans from `during`. */
    struct time_filter times;
    /* A view stops being built once it exceeds this limit or the next. Zero is no limit. */
    size_t most_nodes;
    size_t most_timed_weights;
    unsigned hidden_states; /* a bit for each enum thread_state */
    bool is_of_probes;      /* one frame stands for all instantiations of a generic method */
    bool is_physical;       /* see stack_links.h */
    bool by_line;
    bool lines_if_any; /* the format wants source lines, but the user did not ask for them */
    bool by_tier;
    bool by_thread;
    bool by_route;
    bool routes_if_any; /* the format wants stacks by route, but the user did not ask for that */
    bool with_ids;      /* the profile tells traces and spans apart, and not only routes */
    bool by_count;
    bool with_idle;
    bool sets_idle_aside; /* in the wall view, unless `with_idle` is set */
};

void selection_free(struct selection *selection);
bool selection_has_process(const struct selection *selection,
                           const struct recorded_process *process);
bool selection_has_thread(const struct selection *selection, const struct recorded_thread *thread);

bool selection_lists_route(const struct selection *selection, const char *route);

static inline bool selection_filters_requests(const struct selection *selection)
{
    return selection->route_patterns || selection->traces;
}

/*
 * Returns false if the selection names a process or thread that the recording lacks. It then prints
 * an error that lists those that it has.
 */
bool selection_check(const struct selection *selection, const struct recording *recording);

#endif
