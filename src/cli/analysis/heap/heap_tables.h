/* The parts of the heap view. Each adds one process's snapshot to the view's tables. */
#ifndef CORSCOPE_CLI_ANALYSIS_HEAP_HEAP_TABLES_H
#define CORSCOPE_CLI_ANALYSIS_HEAP_HEAP_TABLES_H

#include "cli/analysis/event_reader.h"
#include "cli/analysis/heap/path_tree.h"

enum {
    HEAP_TOTALS,
    HEAP_TYPES,
    HEAP_OWNERS,
    HEAP_STRINGS,
    HEAP_SITES,
    HEAP_PATHS,
    HEAP_TYPICAL,
    HEAP_CHECKS,
    HEAP_TABLES
};

/* The indexes of columns. Every table except the totals is sorted by its first column. */
enum { TOTAL_OBJECTS, TOTAL_BYTES, TOTAL_PAUSE, TOTAL_UNROOTED, TOTAL_DUPLICATED };
enum { TYPE_RETAINED, TYPE_BYTES, TYPE_OBJECTS, TYPE_NAME };
enum { ROW_BYTES, ROW_OBJECTS, ROW_NAME, ROW_SITE, ROW_PATH };
enum { CHECK_BYTES, CHECK_OBJECTS, CHECK_PATH = 5 };

enum object_role {
    OBJECT_SELECTED = 1,
    OBJECT_OUTERMOST = 2, /* no object of its type dominates it */
};

struct heap_reader {
    struct event_reader *events;
    struct heap_graph graph;
    struct table **tables;
    uint32_t *frames; /* this and the next are indexed by type */
    uint8_t *traits;

    /* heap_add_retention() fills these, which are indexed by object. */
    uint64_t *retained;
    uint8_t *roles;

    struct heap_paths paths;
    struct path_tree tree;
};

/*
 * Fills the tables of types and owners, and makes the dominator tree the view's stacks. It also
 * finds the reader's paths.
 */
void heap_add_retention(struct heap_reader *reader);

/* The reader's tree must have every object. */
void heap_add_typical_paths(struct heap_reader *reader);

/*
 * Finds the paths from roots to the objects of the type given with --why, and makes them the view's
 * stacks.
 */
void heap_add_holders(struct heap_reader *reader);

/* Returns the stack on which the object was allocated, or zero. */
uint32_t heap_site_node(const struct heap_graph *graph, uint32_t object);

/* Returns the method that allocated the object, or an empty text if that is not known. */
const char *heap_site_of(const struct heap_reader *reader, uint32_t object);

/* Returns how a static field matches the selection. The link is a root's, or NO_LINK. */
uint8_t heap_traits_of_root(const struct heap_reader *reader, uint32_t link);

/* Adds objects under a node of the view's profile. */
void heap_weigh(struct heap_reader *reader, uint32_t node, uint64_t objects, uint64_t bytes);

#endif
