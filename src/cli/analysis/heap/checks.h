/*
 * Checks a snapshot for well-known kinds of leak and waste. Each adds rows to the table of checks,
 * from which findings/heap_rules.c makes sentences. docs/findings.md has the thresholds.
 */
#ifndef CORSCOPE_CLI_ANALYSIS_HEAP_CHECKS_H
#define CORSCOPE_CLI_ANALYSIS_HEAP_CHECKS_H

#include "cli/analysis/heap/heap_tables.h"

/* These are also the findings' keys in JSON. */
#define CHECK_EVENT "event_subscribers"
#define CHECK_TIMERS "timers"
#define CHECK_REGISTRATIONS "cancellation_registrations"
#define CHECK_FINALIZERS "finalizer_queue"
#define CHECK_LOAD_CONTEXTS "load_contexts"
#define CHECK_STRINGS "duplicate_strings"
#define CHECK_CAPACITY "spare_capacity"
#define CHECK_PINNED "pinned_objects"

struct check_result {
    const char *check;
    uint64_t bytes;
    uint64_t objects;
    const char *type; /* of most of the objects */
    const char *owner;
    uint32_t example; /* the object whose path is shown, or zero */
};

void heap_add_check(struct heap_reader *reader, struct check_result result);

/* Returns the text of path_tree_owner(). */
const char *heap_owner_of(const struct heap_reader *reader, uint32_t object);

/* leak_checks.c */
void heap_check_leaks(struct heap_reader *reader);

/* waste_checks.c. This also fills the table of duplicated strings. */
void heap_check_waste(struct heap_reader *reader);

#endif
