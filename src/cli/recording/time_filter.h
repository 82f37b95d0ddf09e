/* Selects times within a recording. Every time here counts from the recording's start. */
#ifndef CORSCOPE_CLI_RECORDING_TIME_FILTER_H
#define CORSCOPE_CLI_RECORDING_TIME_FILTER_H

#include <stdbool.h>
#include <stdint.h>

/* All zeros passes everything. A time must pass both the range and the spans, if there are any. */
struct time_filter {
    uint64_t from;
    uint64_t to; /* zero for the recording's end; like a span's end, it is excluded */
    struct time_span {
        uint64_t from;
        uint64_t to;
    } * spans;      /* an stb_ds array, sorted and without overlaps */
    uint64_t slice; /* the resolution of times in ns; zero if times do not matter */
};

enum { EXACT_TIMES = 1 };

/* Spans must be added in the order of their ends. */
void time_filter_add_span(struct time_filter *filter, uint64_t from, uint64_t to);

/* Takes `count` moments that lie `period` apart and end at `last`, and returns how many pass. */
uint64_t time_filter_count(const struct time_filter *filter, uint64_t last, uint64_t period,
                           uint64_t count);

static inline bool time_filter_has(const struct time_filter *filter, uint64_t time)
{
    return filter->spans ? time_filter_count(filter, time, 1, 1)
                         : time >= filter->from && (!filter->to || time < filter->to);
}

/* How much of a stretch of time passes. */
static inline uint64_t time_filter_length(const struct time_filter *filter, uint64_t from,
                                          uint64_t to)
{
    return to > from ? time_filter_count(filter, to - 1, 1, to - from) : 0;
}

#endif
