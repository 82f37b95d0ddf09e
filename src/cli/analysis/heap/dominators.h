/* A node dominates another if every path from node zero to the other goes through it. */
#ifndef CORSCOPE_CLI_ANALYSIS_HEAP_DOMINATORS_H
#define CORSCOPE_CLI_ANALYSIS_HEAP_DOMINATORS_H

#include "cli/analysis/heap/graph.h"

/*
 * The tree of them, in an order in which each node is followed by all that it dominates. Both
 * arrays go by rank in that order. A node that no path reaches counts as one that zero refers to.
 */
struct dominators {
    uint32_t count;
    uint32_t *nodes;
    uint32_t *parents;  /* ranks */
    uint32_t unreached; /* how many */
};

/* It takes time in proportion to links times the logarithm of nodes, and uses no recursion. */
void dominators_find(struct dominators *tree, const struct links *links);
void dominators_free(struct dominators *tree);

#endif
