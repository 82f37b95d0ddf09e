/* The list of pending async calls, and helpers for the files that find each kind of them. */
#ifndef CORSCOPE_CLI_ANALYSIS_HEAP_AWAITS_FINDER_H
#define CORSCOPE_CLI_ANALYSIS_HEAP_AWAITS_FINDER_H

#include "cli/analysis/heap/awaits.h"

#define UNKNOWN_METHOD "[unknown]"

/* The field in which a task keeps what it will call when it completes. */
#define CALLBACKS "m_continuationObject"

/*
 * One call of an async method. A member that names an object is zero if the call has no such
 * object.
 */
struct operation {
    struct await_frame frame;
    uint32_t resumed;  /* the object that is called back when the await ends */
    uint32_t task;     /* the task that the caller awaits */
    uint32_t iterator; /* for an async iterator, the object that the caller awaits instead */
    uint32_t awaited;
    uint32_t outer; /* this and the next are indexes of operations, counted from one */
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

/* Returns the operation's index, counted from one. */
uint32_t awaits_add(struct finder *f, struct operation operation);

/* Fills `running`, which awaits_is_in_use() reads. */
void awaits_list_objects_in_use(struct finder *f);

/* Whether the method is running on some thread, with this object among its variables. */
bool awaits_is_in_use(const struct finder *f, uint32_t object, const char *method);

/* False only for a task that has completed. */
bool awaits_is_unfinished(const struct heap_graph *graph, uint32_t awaited);

/*
 * These find the state machines of C#, Visual Basic and F#'s `task {}`, the continuations of the
 * runtime's own async support, and F#'s `async {}` blocks.
 */
void awaits_list_machines(struct finder *f);
void awaits_list_continuations(struct finder *f);
void awaits_list_computations(struct finder *f);

/*
 * Returns the function that an F# closure was written in, looking through FSharp.Core's wrappers.
 * Returns NULL if that is not known.
 */
const char *awaits_closure_function(struct finder *f, uint32_t closure);

#endif
