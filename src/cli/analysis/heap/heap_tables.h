/* The parts of the heap view. Each adds one process's snapshot to the view's tables. */
#ifndef CORSCOPE_CLI_ANALYSIS_HEAP_HEAP_TABLES_H
#define CORSCOPE_CLI_ANALYSIS_HEAP_HEAP_TABLES_H

#include "cli/analysis/event_reader.h"
#include "cli/analysis/heap/graph.h"

enum {
    HEAP_TOTALS,
    HEAP_TYPES,
    HEAP_OWNERS,
    HEAP_STRINGS,
    HEAP_SITES,
    HEAP_PATHS,
    HEAP_TYPICAL,
    HEAP_TABLES
};

/* The indexes of columns. Every table except the totals is sorted by its first column. */
enum { TOTAL_OBJECTS, TOTAL_BYTES, TOTAL_PAUSE, TOTAL_UNROOTED, TOTAL_DUPLICATED };
enum { TYPE_RETAINED, TYPE_BYTES, TYPE_OBJECTS, TYPE_NAME };
enum { ROW_BYTES, ROW_OBJECTS, ROW_NAME, ROW_SITE, ROW_PATH };

struct heap_reader {
    struct event_reader *events;
    struct heap_graph graph;
    struct table **tables;
    uint32_t *frames; /* this and the next are indexed by type */
    uint8_t *traits;
};

/* Fills the tables of types and owners, and makes the dominator tree the view's stacks. */
void heap_add_retention(struct heap_reader *reader);

void heap_add_duplicated_strings(struct heap_reader *reader);

/*
 * Finds the paths from roots to the objects of the type given with --why, and makes them the view's
 * stacks.
 */
void heap_add_holders(struct heap_reader *reader);

/* Returns the method that allocated the object, or an empty text if that is not known. */
const char *heap_site_of(const struct heap_reader *reader, uint32_t object);

/* Adds objects under a node of the view's profile. */
void heap_weigh(struct heap_reader *reader, uint32_t node, uint64_t objects, uint64_t bytes);

#endif
