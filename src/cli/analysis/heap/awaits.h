/*
 * Finds the async methods that are pending in a heap snapshot, and links each to the method that
 * awaits it.
 */
#ifndef CORSCOPE_CLI_ANALYSIS_HEAP_AWAITS_H
#define CORSCOPE_CLI_ANALYSIS_HEAP_AWAITS_H

#include "cli/analysis/heap/graph.h"
#include "shared/base/idmap.h"

struct await_frame {
    const char *method;
    uint32_t await; /* which of its awaits it is at, from one; zero if that is not known */
    bool is_running;
};

/* One entry stands for `count` equal chains. Its texts point into the snapshot, or into `names`. */
struct await_chain {
    uint64_t count;
    const char *awaited;        /* what the innermost method waits for; empty if nothing */
    struct await_frame *frames; /* an stb_ds array, innermost first */
    bool is_cycle;              /* the outermost method is awaited by another in this chain */
    bool is_cut;
};

struct awaits {
    uint64_t pending;
    bool has_computations;      /* the heap has F# `async {}` blocks, which we cannot all find */
    bool has_unknown;           /* some frame has no name, and may stand for several methods */
    struct await_chain *chains; /* most frequent first */
    struct idmap names;
};

void awaits_find(struct awaits *awaits, const struct heap_graph *graph);
void awaits_free(struct awaits *awaits);

#endif
