/* A point in a recording as the user gave it, and which one that is in a given recording. */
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
    bool has_elapsed; /* it reads as a time since the start too, as 06:03 and 00:00:30 do */
    uint64_t elapsed;
    bool has_seconds;
    char text[40];
};

/* All zeros is the whole. */
struct time_range {
    struct moment from, to;
    uint64_t last; /* instead of `from`: this long before `to`, or before the end */
};

/* When the local clock shows this: twice as summer time ends, and never as it begins. */
size_t local_times_of(struct tm parts, time_t found[2]);

/*
 * Turns times of day into dates, or into times since the start, for what was recorded between these
 * Unix times. Says why if it is not clear which is meant.
 */
bool time_range_settle(struct time_range *range, struct time_span recorded);

#endif
