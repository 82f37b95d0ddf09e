/* A histogram of the calls' durations, accurate to one percent. */
#ifndef CORSCOPE_AGENT_COLLECTORS_WATCH_LATENCIES_H
#define CORSCOPE_AGENT_COLLECTORS_WATCH_LATENCIES_H

#include "shared/base/buckets.h"
#include "shared/format/record_encoder.h"

#include <stdatomic.h>

/* The last bucket holds every call that takes over two days. */
enum { LATENCY_BUCKETS = 43 * BUCKETS_TO_A_DOUBLING };

/* All zeros is an empty one. */
struct latencies {
    atomic_bool used;
    _Atomic uint64_t errors;
    _Atomic uint64_t longest;
    _Atomic uint32_t buckets[LATENCY_BUCKETS];
};

/* Never waits. */
void latencies_add(struct latencies *latencies, uint64_t duration, bool failed);

/* Writes a row of a RECORD_LATENCIES, and resets the counts. Adds nothing if there was no call. */
void latencies_take(struct latencies *latencies, struct span name, struct record_batch *out);

#endif
