/* Prints the records of recording/watch_protocol.h, as text or as lines of JSON. */
#ifndef CORSCOPE_CLI_EXPORT_WATCH_PAGE_H
#define CORSCOPE_CLI_EXPORT_WATCH_PAGE_H

#include "cli/recording/recording.h"

#include <stdio.h>

struct watch_page {
    FILE *out;
    bool json;
    bool colour;
    bool of_line;       /* there are no durations */
    const char *target; /* names the row of a second without calls */
    const struct recording *recording;
    char **lower_bounds; /* the methods of which not every call may be seen */
    bool has_heading;
};

/* Each returns how many calls the record had. A malformed one prints nothing. */
uint64_t watch_page_hit(struct watch_page *page, const struct recorded_process *process,
                        struct cursor body);
uint64_t watch_page_latencies(struct watch_page *page, const struct recorded_process *process,
                              struct cursor body);

#endif
