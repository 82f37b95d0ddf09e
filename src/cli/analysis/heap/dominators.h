/* A node dominates another if every path from node zero to the other goes through it. */
#ifndef CORSCOPE_CLI_ANALYSIS_HEAP_DOMINATORS_H
#define CORSCOPE_CLI_ANALYSIS_HEAP_DOMINATORS_H

#include "cli/analysis/heap/graph.h"

/*
 * The dominator tree in pre-order, so that each node is followed by all that it dominates. A node's
 * position in that order is its rank, which indexes both arrays. A node that no path reaches is
 * treated as if node zero referred to it.
 */
struct dominators {
    uint32_t count;
    uint32_t *nodes;
    uint32_t *parents;  /* the rank of each node's immediate dominator */
    uint32_t unreached; /* the number of nodes that no path reaches */
};

/* Takes O(links * log nodes) time, and does not recurse. */
void dominators_find(struct dominators *tree, const struct links *links);
void dominators_free(struct dominators *tree);

#endif
