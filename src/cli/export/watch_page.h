/* Prints the records of format/watch_protocol.h, as text or as lines of JSON. */
#ifndef CORSCOPE_CLI_EXPORT_WATCH_PAGE_H
#define CORSCOPE_CLI_EXPORT_WATCH_PAGE_H

#include "cli/analysis/stack_links.h"

#include <stdio.h>

struct watch_page {
    FILE *out;
    bool json;
    bool colour;
    bool of_line;       /* a line is watched, so there are no durations */
    const char *target; /* the name in the row for a second without calls */
    const struct recording *recording;
    char **lower_bounds; /* the methods whose calls we may not all see */
    bool has_heading;
    bool is_physical;
    struct stack_links links; /* for the process of the latest hit with a stack */
    size_t linked_nodes;
};

/* Each returns the number of calls in the record, and prints nothing if the record is malformed. */
uint64_t watch_page_hit(struct watch_page *page, const struct recorded_process *process,
                        struct cursor body);
uint64_t watch_page_latencies(struct watch_page *page, const struct recorded_process *process,
                              struct cursor body);

#endif
