/*
 * Finds when a process's last garbage collections ran. No collection has examined the objects that
 * were allocated after that.
 */
#ifndef CORSCOPE_CLI_ANALYSIS_LAST_COLLECTIONS_H
#define CORSCOPE_CLI_ANALYSIS_LAST_COLLECTIONS_H

#include "cli/analysis/event_reader.h"

/* The times count from the recording's start, and are zero if there was no such collection. */
struct last_collections {
    uint64_t any;
    uint64_t full;
    bool has_final_list; /* the agent listed the unexamined objects when it ended */
};

/* Ignores the collections after `end`. */
struct last_collections last_collections_find(const struct event_reader *reader, uint64_t end);

#endif
