/* Decodes the JIT's record of which methods it inlined where. Needs libc only. */
#ifndef CORSCOPE_SHARED_IMAGE_INLINE_TREE_H
#define CORSCOPE_SHARED_IMAGE_INLINE_TREE_H

#include "shared/base/cursor.h"

enum { INLINE_ROOT = 0, MAX_INLINE_DEPTH = 32 };

/* One inlined call. The root stands for the compiled method itself. */
struct inline_node {
    uint64_t method;      /* a FunctionID */
    uint32_t parent;      /* less than its own index, except for the root */
    uint32_t call_offset; /* in the parent's IL. Since .NET 10 it is often garbage. */
};

/* It applies from its offset in the machine code up to the next mapping's. */
struct inline_mapping {
    uint32_t native_offset;
    uint32_t node;
    uint32_t il_offset; /* in the node's method */
};

struct inline_tree {
    uint32_t node_count;
    uint32_t mapping_count;
    struct inline_mapping *mappings;
    struct inline_node nodes[];
};

/*
 * Returns NULL if nothing was inlined, if memory ran out, or if the bytes are not a sound tree for
 * this method. One free() releases the result.
 */
struct inline_tree *inline_tree_decode(struct span bytes, uint64_t method);

/* Returns NULL for the prologue. */
const struct inline_mapping *inline_tree_find(const struct inline_tree *tree, uint32_t offset);

#endif
