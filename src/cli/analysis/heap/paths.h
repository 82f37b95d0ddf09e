/* The shortest paths from the roots to objects, with the names of the fields on the way. */
#ifndef CORSCOPE_CLI_ANALYSIS_HEAP_PATHS_H
#define CORSCOPE_CLI_ANALYSIS_HEAP_PATHS_H

#include "cli/analysis/heap/graph.h"
#include "cli/analysis/table.h"

#define NO_LINK UINT32_MAX

/* A longer path is shown without its middle. */
enum { STEPS_AT_EACH_END = 8 };

struct heap_paths {
    const struct heap_graph *graph;
    uint32_t *order;   /* node zero and all objects, each after its holder */
    uint32_t reached;  /* how many of those a root leads to; the others come last */
    uint32_t *holders; /* this and the next are indexed by object */
    uint32_t *links;   /* NO_LINK if no root leads to it */
};

void heap_paths_find(struct heap_paths *paths, const struct heap_graph *graph);
void heap_paths_free(struct heap_paths *paths);

/* Writes the first step of a path, given the type of the object that the root refers to. */
void heap_root_add_name(const struct recorded_root *root, const char *type, struct buffer *out);

/*
 * Writes the last step of an object's path, such as `static Shop.Cache.all`, `Shop.Order.Lines` or
 * `Shop.Line[]`.
 */
void heap_paths_add_step(const struct heap_paths *paths, uint32_t object, struct buffer *out);

/*
 * Returns an object's path as a cell for a COLUMN_STEPS. It replaces the middle of a long path with
 * the number of steps left out.
 */
struct cell heap_paths_cell(const struct heap_paths *paths, uint32_t object);

#endif
