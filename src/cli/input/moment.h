/* A time as the user typed it, and how to find which point of a recording it means. */
#ifndef CORSCOPE_CLI_INPUT_MOMENT_H
#define CORSCOPE_CLI_INPUT_MOMENT_H

#include "cli/recording/time_filter.h"

#include <stddef.h>
#include <time.h>

struct moment {
    enum { MOMENT_NONE, MOMENT_ELAPSED, MOMENT_DATE, MOMENT_TIME_OF_DAY } kind;
    uint64_t ns; /* since the first file's start, since 1970, or since midnight */

    /* The rest is for a time of day. */
    bool has_zone;
    long zone;        /* seconds east of UTC */
    bool has_elapsed; /* it can also mean a time since the start, like 06:03 or 00:00:30 */
    uint64_t elapsed;
    bool has_seconds;
    char text[40];
};

/* All zeros means the whole recording. */
struct time_range {
    struct moment from, to;
    uint64_t last; /* instead of `from`: this long before `to`, or before the end */
};

/*
 * Finds the times at which the local clock shows `parts`, and returns their count. There are two in
 * the hour when summer time ends, and none in the hour that it skips as it begins.
 */
size_t local_times_of(struct tm parts, time_t found[2]);

/*
 * Turns each time of day into a date, or into a time since the start. `recorded` holds the
 * recording's Unix times. If it is unclear which the user means, this prints why and returns false.
 */
bool time_range_settle(struct time_range *range, struct time_span recorded);

#endif
