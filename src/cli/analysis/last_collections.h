/* Up to when collections have looked at a process's objects. */
#ifndef CORSCOPE_CLI_ANALYSIS_LAST_COLLECTIONS_H
#define CORSCOPE_CLI_ANALYSIS_LAST_COLLECTIONS_H

#include "cli/analysis/event_reader.h"

/* The moments count from the recording's start, and are zero if there was no such collection. */
struct judged_until {
    uint64_t any;
    uint64_t full;
    bool has_the_rest; /* the agent has listed what came after them, as it does when it ends */
};

/* It leaves out what came after `end`. */
struct judged_until find_judged_until(const struct event_reader *reader, uint64_t end);

#endif
