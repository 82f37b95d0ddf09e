#include "agent/collectors/watch/latencies.h"

static size_t bucket_of(uint64_t duration)
{
    size_t bucket = bucket_holding(duration);
    return bucket < LATENCY_BUCKETS ? bucket : LATENCY_BUCKETS - 1;
}

void latencies_add(struct latencies *latencies, uint64_t duration, bool failed)
{
    for (uint64_t longest = latencies->longest;
         longest < duration &&
         !atomic_compare_exchange_weak(&latencies->longest, &longest, duration);)
        continue;
    latencies->buckets[bucket_of(duration)]++;
    if (failed)
        latencies->errors++;
    if (!latencies->used)
        latencies->used = true;
}

void latencies_take(struct latencies *latencies, struct span name, struct record_batch *out)
{
    static const uint64_t percentiles[] = {50, 90, 99};
    if (!atomic_exchange(&latencies->used, false))
        return;
    uint64_t errors = atomic_exchange(&latencies->errors, 0);
    uint32_t counts[LATENCY_BUCKETS];
    uint64_t calls = 0;
    size_t last = 0;
    for (size_t i = 0; i < LATENCY_BUCKETS; i++) {
        counts[i] = latencies->buckets[i] ? atomic_exchange(&latencies->buckets[i], 0) : 0;
        calls += counts[i];
        last = counts[i] ? i : last;
    }
    /* A call that ends just now may be in one figure and not yet in another. */
    uint64_t longest = atomic_exchange(&latencies->longest, 0);
    longest = bucket_of(longest) == last ? longest : bucket_middle(last);
    latencies->errors += errors > calls ? errors - calls : 0;
    if (!calls)
        return;

    struct latency_entry entry = {.method = name,
                                  .calls = calls,
                                  .errors = errors < calls ? errors : calls,
                                  .longest = longest};
    size_t bucket = 0;
    uint64_t so_far = counts[0];
    for (size_t i = 0; i < COUNT_OF(percentiles); i++) {
        while (so_far * 100 < calls * percentiles[i])
            so_far += counts[++bucket];
        entry.percentiles[i] = bucket_middle(bucket) < longest ? bucket_middle(bucket) : longest;
    }
    record_batch_add(out, &entry);
}
