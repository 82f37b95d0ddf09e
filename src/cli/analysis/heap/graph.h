/*
 * The objects and references of a heap snapshot. Objects are numbered from one, and node zero has a
 * reference for each root.
 */
#ifndef CORSCOPE_CLI_ANALYSIS_HEAP_GRAPH_H
#define CORSCOPE_CLI_ANALYSIS_HEAP_GRAPH_H

#include "cli/recording/snapshot.h"

/*
 * A large graph is far larger than the processor's caches, and its references lead anywhere. So
 * the loops over it ask for memory this many steps before they need it, or half as many if they
 * must first read its address.
 */
enum { PREFETCH_DISTANCE = 32 };

static inline void prefetch(const void *address)
{
    __builtin_prefetch(address);
    /* Without this, GCC drops the calls of a function that does nothing but prefetch. */
    __asm__ volatile("");
}

/* The references of node N are those from starts[N] up to starts[N + 1]. */
struct links {
    uint32_t count; /* of nodes */
    uint32_t *starts;
    uint32_t *targets;
};

/*
 * A reference's place is its offset in the object, in words. For a root, it is the index among the
 * snapshot's roots. This value marks a reference through a dependent handle.
 */
#define PLACE_DEPENDENT UINT32_MAX

struct heap_object_value {
    uint32_t object;
    uint64_t value;
};

struct heap_graph {
    const struct recorded_snapshot *snapshot;
    struct links links;
    uint32_t *places;
    uint32_t *types; /* each object's index among the snapshot's types */
    uint64_t *sizes;
    uint32_t *sites;                    /* NULL if the snapshot has no allocation sites */
    struct heap_object_value *strings;  /* an stb_ds array, with each string's hash */
    struct heap_object_value *machines; /* the same, with each async state machine's state */
    struct heap_object_value *pinned; /* the same, with the free bytes before each pinned object */
};

/*
 * Estimates the bytes needed to load a snapshot and find its dominators. It relies on each
 * reference taking at least two bytes in the file.
 */
static inline uint64_t heap_memory_needed(uint64_t objects, uint64_t encoded_size)
{
    return 50 * objects + 4 * encoded_size;
}

/*
 * Returns NULL, or the reason why the snapshot cannot be shown. The caller frees the graph in both
 * cases.
 */
const char *heap_graph_load(struct heap_graph *graph, const struct recorded_snapshot *snapshot);
void heap_graph_free(struct heap_graph *graph);

static inline const struct recorded_type *heap_type_of(const struct heap_graph *graph,
                                                       uint32_t object)
{
    return &graph->snapshot->types[graph->types[object]];
}

/* Returns the field that holds a reference of this object, or NULL if no field does. */
const struct recorded_field *heap_field_of(const struct heap_graph *graph, uint32_t object,
                                           uint32_t link);

/* Returns that field's name, or an empty span. For nested structs, it is the innermost field's. */
struct span heap_field_name(const struct heap_graph *graph, uint32_t object, uint32_t link);

/* Returns the object in a field, or zero if the field is null or does not exist. */
uint32_t heap_object_in(const struct heap_graph *graph, uint32_t object, const char *field);

bool heap_type_has_field(const struct recorded_type *type, const char *name);

/* The link is one of node zero's. */
static inline const struct recorded_root *heap_root_of(const struct heap_graph *graph,
                                                       uint32_t link)
{
    return &graph->snapshot->roots[graph->places[link]];
}

#endif
