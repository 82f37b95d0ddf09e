/* A histogram of the durations of a route's requests, some of which may only be lower bounds. */
#ifndef CORSCOPE_CLI_ANALYSIS_REQUESTS_LATENCIES_H
#define CORSCOPE_CLI_ANALYSIS_REQUESTS_LATENCIES_H

#include "cli/analysis/table.h"
#include "shared/format/records.h"

/* All zeros is an empty one. */
struct latencies {
    struct latency_bucket {
        uint32_t bucket;
        uint64_t count;
        uint64_t unfinished; /* of those, the ones that took longer than we know */
        uint64_t longest;
    } * buckets; /* sorted */
};

void latencies_count(struct latencies *latencies, const struct recorded_request_count *count);
void latencies_free(struct latencies *latencies);

/*
 * Looks only at the buckets from `first` on. The result is NOT_KNOWN if those are empty, and a
 * lower bound if the unfinished requests could raise it noticeably. 100 gives the longest.
 */
struct cell latencies_percentile(const struct latencies *latencies, uint32_t first,
                                 unsigned percent);

/* Also of the buckets from `first` on, and NOT_KNOWN if those are empty. */
uint64_t latencies_mean(const struct latencies *latencies, uint32_t first);

/* The first bucket of the requests that are far slower than the usual ones, or DECIMAL_BUCKETS. */
uint32_t latencies_tail(const struct latencies *latencies);

#endif
