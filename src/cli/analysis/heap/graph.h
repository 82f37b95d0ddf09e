/* A snapshot's objects and references. Objects count from one, and zero refers to all roots. */
#ifndef CORSCOPE_CLI_ANALYSIS_HEAP_GRAPH_H
#define CORSCOPE_CLI_ANALYSIS_HEAP_GRAPH_H

#include "cli/recording/snapshot.h"

/* The references of node N are those from starts[N] up to starts[N + 1]. */
struct links {
    uint32_t count; /* of nodes */
    uint32_t *starts;
    uint32_t *targets;
};

/* A reference's place is its word in the object, or for a root its index in the snapshot's. */
#define PLACE_DEPENDENT UINT32_MAX

struct heap_object_value {
    uint32_t object;
    uint64_t value;
};

struct heap_graph {
    const struct recorded_snapshot *snapshot;
    struct links links;
    uint32_t *places;
    uint32_t *types; /* indexes */
    uint64_t *sizes;
    uint32_t *sites; /* NULL unless it has them */
    struct heap_object_value
        *strings; /* stb_ds arrays, with each one's hash; and with each one's state */
    struct heap_object_value *machines;
};

/* For loading a snapshot and finding its dominators. Each reference takes two bytes or more. */
static inline uint64_t heap_memory_needed(uint64_t objects, uint64_t encoded_size)
{
    return 50 * objects + 4 * encoded_size;
}

/* Returns NULL, or why the snapshot cannot be shown. Free the graph either way. */
const char *heap_graph_load(struct heap_graph *graph, const struct recorded_snapshot *snapshot);
void heap_graph_free(struct heap_graph *graph);

static inline const struct recorded_type *heap_type_of(const struct heap_graph *graph,
                                                       uint32_t object)
{
    return &graph->snapshot->types[graph->types[object]];
}

/* The field that a reference of this object is in. NULL if it is in none. */
const struct recorded_field *heap_field_of(const struct heap_graph *graph, uint32_t object,
                                           uint32_t link);

#endif
