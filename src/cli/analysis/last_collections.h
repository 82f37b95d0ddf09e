/* Up to when collections have looked at a process's objects. */
#ifndef CORSCOPE_CLI_ANALYSIS_LAST_COLLECTIONS_H
#define CORSCOPE_CLI_ANALYSIS_LAST_COLLECTIONS_H

#include "cli/analysis/event_reader.h"

/* The moments count from the recording's start, and are zero if there was no such collection. */
struct last_collections {
    uint64_t any;
    uint64_t full;
    bool has_final_list; /* the agent has listed what came after them, as it does when it ends */
};

/* It leaves out what came after `end`. */
struct last_collections last_collections_find(const struct event_reader *reader, uint64_t end);

#endif
