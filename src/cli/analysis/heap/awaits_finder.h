/* What the kinds of pending async method have in common, and the list that they go into. */
#ifndef CORSCOPE_CLI_ANALYSIS_HEAP_AWAITS_FINDER_H
#define CORSCOPE_CLI_ANALYSIS_HEAP_AWAITS_FINDER_H

#include "cli/analysis/heap/awaits.h"

#define UNKNOWN_METHOD "[unknown]"

/* The field in which a task keeps what it will call when it completes. */
#define CALLBACKS "m_continuationObject"

/* One call of an async method. Its objects are zero where it has none. */
struct operation {
    struct await_frame frame;
    uint32_t resumed;  /* what the thing that it awaits is to call back */
    uint32_t task;     /* what its own caller awaits */
    uint32_t iterator; /* what that awaits instead, if it is one */
    uint32_t awaited;
    uint32_t outer; /* these two count operations from one */
    uint32_t last_chain;
    bool has_inner;
};

struct finder {
    const struct heap_graph *graph;
    struct awaits *awaits;
    struct operation *operations;
    struct idmap awaiters; /* from an object to an operation that awaits it */
    struct idmap resumers; /* from an object to the operation that it resumes */
    struct idmap tasks;    /* from a task to its operation */
    struct idmap running;  /* the objects on the stacks, each with its method */
};

/* Returns its number. */
uint32_t awaits_add(struct finder *f, struct operation operation);

/* The innermost name of the field that a reference is in. Empty if it is in none. */
struct span awaits_field(const struct heap_graph *graph, uint32_t object, uint32_t link);

bool awaits_has_field(const struct recorded_type *type, const char *name);

/* Zero if the field is null, or there is none. */
uint32_t awaits_object_in(const struct heap_graph *graph, uint32_t object, const char *field);

/* Fills `running`, which awaits_is_in_use() reads. */
void awaits_list_objects_in_use(struct finder *f);

/* Whether the method is running on some thread, with this object among its variables. */
bool awaits_is_in_use(const struct finder *f, uint32_t object, const char *method);

/* False only for a task that has completed. */
bool awaits_is_unfinished(const struct heap_graph *graph, uint32_t awaited);

/* Of C#, Visual Basic and F#'s `task {}`; of the runtime's own async; of F#'s `async {}`. */
void awaits_list_machines(struct finder *f);
void awaits_list_continuations(struct finder *f);
void awaits_list_computations(struct finder *f);

/* The function that an F# closure is part of, through FSharp.Core's wrappers. NULL if not known. */
const char *awaits_closure_function(struct finder *f, uint32_t closure);

#endif
