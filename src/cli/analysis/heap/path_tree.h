/*
 * Groups objects by their paths from the roots. A path's steps are the frames of a profile, so two
 * objects have the same node if the same types and fields lead to them.
 */
#ifndef CORSCOPE_CLI_ANALYSIS_HEAP_PATH_TREE_H
#define CORSCOPE_CLI_ANALYSIS_HEAP_PATH_TREE_H

#include "cli/analysis/heap/paths.h"
#include "cli/analysis/profile.h"

/* The objects of one type at one node. */
struct path_group {
    uint32_t node;
    uint32_t type;    /* the frame that has the type's name */
    uint32_t nearest; /* the object that was counted first */
    uint64_t objects;
    uint64_t bytes;
    uint64_t retained;
};

struct path_tree {
    const struct heap_paths *paths;
    struct profile *profile;
    uint32_t *nodes; /* indexed by object */
    struct path_group *groups;
    uint32_t *type_frames; /* indexed by type, and plus one */
    struct idmap steps;    /* from a type and its field to a frame, plus one */
    struct idmap moves;    /* from a node and a step's frame to the next node */
    struct idmap places;   /* from a node and a type to their group, plus one */
};

void path_tree_start(struct path_tree *tree, const struct heap_paths *paths,
                     struct profile *profile);
void path_tree_free(struct path_tree *tree);

/* Gives an object its node. Its holder must have one already. */
void path_tree_add(struct path_tree *tree, uint32_t object);

/* Counts an object that has a node. The pointer is valid until the next call. */
struct path_group *path_tree_count(struct path_tree *tree, uint32_t object);

/* Puts the groups with the most bytes first. No object can be counted afterwards. */
void path_tree_sort(struct path_tree *tree);

/*
 * Whether a node's step is one that a user would call an owner: a root, or a field of something
 * other than an array or a type from the base library, such as the inside of a dictionary.
 */
bool path_tree_is_owner(const struct profile *steps, uint32_t node);

/* Returns the frame of the last such step on the way to an object. */
uint32_t path_tree_owner(const struct path_tree *tree, uint32_t object);

#endif
