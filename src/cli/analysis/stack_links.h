/*
 * Says which nodes of a recorded stack are shown, and under which. A recorded stack has both the
 * thread's own frames and the methods that await them.
 *
 * The *physical* stack is the thread's own frames. The *logical* stack is the running code under
 * the methods that await it, without the frames with which the framework starts and resumes them.
 */
#ifndef CORSCOPE_CLI_ANALYSIS_STACK_LINKS_H
#define CORSCOPE_CLI_ANALYSIS_STACK_LINKS_H

#include "cli/recording/recording.h"

#define CALLER_UNKNOWN "[async: caller unknown]"

/* Stands for that marker at the root of work that the thread pool ran with no chain of callers. */
#define NODE_CALLER_UNKNOWN UINT32_MAX

struct stack_links {
    const struct recorded_node *nodes;
    /* These are indexed by a node's id, and are NULL if every node is shown under its parent. */
    uint32_t *leaves;
    uint32_t *callers;
};

void stack_links_init(struct stack_links *links, const struct recorded_process *process,
                      bool is_physical);
void stack_links_free(struct stack_links *links);

/* The innermost node that is shown for the stack that ends at this one. Zero gives zero. */
static inline uint32_t stack_links_leaf(const struct stack_links *links, uint32_t node)
{
    return links->leaves ? links->leaves[node] : node;
}

/* For a node that is shown: the one that it is shown under, or zero at the root. */
static inline uint32_t stack_links_caller(const struct stack_links *links, uint32_t node)
{
    if (!links->callers)
        return links->nodes[node - 1].parent;
    return node == NODE_CALLER_UNKNOWN ? 0 : links->callers[node];
}

#endif
