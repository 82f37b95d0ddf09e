#include "shared/image/inline_tree.h"

#include "shared/image/nibbles.h"

#include <stdlib.h>

/* The runtime stores each IL offset as the difference from the last one, and starts from this. */
#define FIRST_IL_OFFSET ((uint32_t)-2)

#define NO_PARENT UINT32_MAX

struct links {
    uint32_t child; /* the first one; the root stands for none, here and in the next */
    uint32_t sibling;
};

/* Children come after their parent, so a node has got its own parent by the time that it adopts. */
static bool adopt_children(struct inline_tree *tree, const struct links *links, uint32_t parent)
{
    unsigned depth = 0;
    for (uint32_t up = parent; up != INLINE_ROOT; up = tree->nodes[up].parent) {
        if (up == NO_PARENT || ++depth > MAX_INLINE_DEPTH)
            return false;
    }
    for (uint32_t child = links[parent].child; child; child = links[child].sibling) {
        if (child <= parent || child >= tree->node_count || tree->nodes[child].parent != NO_PARENT)
            return false;
        tree->nodes[child].parent = parent;
    }
    return true;
}

static bool take_nodes(struct inline_tree *tree, struct nibbles *n)
{
    struct links *links = calloc(tree->node_count, sizeof(*links));
    struct links last = {0};
    uint32_t offset = FIRST_IL_OFFSET;
    for (uint32_t i = 0; links && i < tree->node_count; i++) {
        struct inline_node *node = &tree->nodes[i];
        node->method = nibbles_pointer(n);
        node->call_offset = offset += nibbles_difference(n);
        node->parent = i == INLINE_ROOT ? INLINE_ROOT : NO_PARENT;
        last.child += nibbles_difference(n);
        last.sibling += nibbles_difference(n);
        links[i] = last;
    }
    bool is_sound = links;
    for (uint32_t i = 0; is_sound && i < tree->node_count; i++)
        is_sound = adopt_children(tree, links, i);
    free(links);
    return is_sound;
}

static bool take_mappings(struct inline_tree *tree, struct nibbles *n)
{
    struct inline_mapping mapping = {.il_offset = FIRST_IL_OFFSET};
    for (uint32_t i = 0; i < tree->mapping_count; i++) {
        mapping.native_offset += nibbles_unsigned(n);
        mapping.node += nibbles_difference(n);
        mapping.il_offset += nibbles_difference(n);
        nibbles_unsigned(n); /* the kind of boundary */
        if (mapping.node >= tree->node_count)
            return false;
        tree->mappings[i] = mapping;
    }
    return true;
}

struct inline_tree *inline_tree_decode(struct span bytes, uint64_t method)
{
    struct nibbles n = {.bytes = bytes};
    uint32_t nodes = nibbles_unsigned(&n);
    uint32_t mappings = nibbles_unsigned(&n);
    if (nodes < 2 || nodes > bytes.size || mappings > bytes.size)
        return NULL;
    struct inline_tree *tree = malloc(sizeof(*tree) + nodes * sizeof(struct inline_node) +
                                      mappings * sizeof(struct inline_mapping));
    if (!tree)
        return NULL;
    *tree = (struct inline_tree){nodes, mappings, (struct inline_mapping *)(tree->nodes + nodes)};
    if (take_nodes(tree, &n) && take_mappings(tree, &n) && !n.failed &&
        nibbles_bytes_read(&n) == bytes.size && tree->nodes[INLINE_ROOT].method == method)
        return tree;
    free(tree);
    return NULL;
}

const struct inline_mapping *inline_tree_find(const struct inline_tree *tree, uint32_t offset)
{
    uint32_t low = 0;
    for (uint32_t high = tree->mapping_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (tree->mappings[middle].native_offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &tree->mappings[low - 1] : NULL;
}
