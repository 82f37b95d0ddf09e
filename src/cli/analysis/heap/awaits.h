/* The async methods that are pending in a snapshot, chained by who awaits whom. */
#ifndef CORSCOPE_CLI_ANALYSIS_HEAP_AWAITS_H
#define CORSCOPE_CLI_ANALYSIS_HEAP_AWAITS_H

#include "cli/analysis/heap/graph.h"
#include "shared/base/idmap.h"

struct await_frame {
    const char *method;
    uint32_t await; /* which of its awaits it is at, from one; zero if that is not known */
    bool is_running;
};

/* Equal chains are one. Texts point into the snapshot, or into `names`. */
struct await_chain {
    uint64_t count;
    const char *awaited;        /* the type that the innermost waits for; empty if there is none */
    struct await_frame *frames; /* an stb_ds array, innermost first */
    bool is_cycle;              /* the outermost is awaited by one of the others */
    bool is_cut;
};

struct awaits {
    uint64_t pending;
    bool has_computations;      /* of F#'s `async {}`, not all of which can be found */
    bool has_unknown;           /* a frame without a name, which may stand for several methods */
    struct await_chain *chains; /* most frequent first */
    struct idmap names;
};

void awaits_find(struct awaits *awaits, const struct heap_graph *graph);
void awaits_free(struct awaits *awaits);

#endif
