#include "cli/analysis/requests/latencies.h"

#include "cli/support/memory.h"
#include "shared/base/clock.h"
#include "shared/base/decimal_buckets.h"

#include <math.h>

void latencies_count(struct latencies *latencies, const struct recorded_request_count *count)
{
    size_t low = 0;
    for (size_t high = arrlenu(latencies->buckets); low < high;) {
        size_t middle = low + (high - low) / 2;
        if (latencies->buckets[middle].bucket < count->bucket)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == arrlenu(latencies->buckets) || latencies->buckets[low].bucket != count->bucket) {
        size_t later = arrlenu(latencies->buckets) - low;
        (void)arraddnptr(latencies->buckets, 1);
        memmove(latencies->buckets + low + 1, latencies->buckets + low,
                later * sizeof(*latencies->buckets));
        latencies->buckets[low] = (struct latency_bucket){.bucket = count->bucket};
    }
    struct latency_bucket *bucket = &latencies->buckets[low];
    bucket->count += count->count;
    bucket->unfinished += count->flags & (REQUEST_OPEN | REQUEST_START_UNKNOWN) ? count->count : 0;
    bucket->longest = count->longest > bucket->longest ? count->longest : bucket->longest;
}

void latencies_free(struct latencies *latencies)
{
    arrfree(latencies->buckets);
}

/* Returns the duration of the request of that rank, from 1, or NOT_KNOWN if there are too few. */
static uint64_t at_rank(const struct latencies *latencies, uint32_t first, uint64_t rank,
                        bool only_finished)
{
    for (size_t i = 0; i < arrlenu(latencies->buckets); i++) {
        struct latency_bucket each = latencies->buckets[i];
        uint64_t count =
            each.bucket < first ? 0 : each.count - (only_finished ? each.unfinished : 0);
        uint64_t middle = decimal_bucket_middle(each.bucket);
        if (rank <= count)
            return rank == each.count || each.longest < middle ? each.longest : middle;
        rank -= count;
    }
    return NOT_KNOWN;
}

struct cell latencies_percentile(const struct latencies *latencies, uint32_t first,
                                 unsigned percent)
{
    uint64_t count = 0;
    bool is_longest_finished = false;
    for (size_t i = 0; i < arrlenu(latencies->buckets); i++) {
        count += latencies->buckets[i].bucket < first ? 0 : latencies->buckets[i].count;
        is_longest_finished = !latencies->buckets[i].unfinished;
    }
    if (!count)
        return (struct cell){.number = NOT_KNOWN};
    uint64_t rank = count / 100 * percent + (count % 100 * percent + 99) / 100;
    uint64_t least = at_rank(latencies, first, rank, false);
    uint64_t most = at_rank(latencies, first, rank, true);
    /* Under load some request is always open, and that alone casts no doubt on the longest. */
    bool is_sure = most == NOT_KNOWN ? is_longest_finished : most - least <= least / 50;
    return (struct cell){.number = least, .is_lower_bound = !is_sure};
}

uint64_t latencies_mean(const struct latencies *latencies, uint32_t first)
{
    double sum = 0;
    double count = 0;
    for (size_t i = 0; i < arrlenu(latencies->buckets); i++) {
        struct latency_bucket each = latencies->buckets[i];
        if (each.bucket < first)
            continue;
        count += (double)each.count;
        sum += (double)each.count * (double)decimal_bucket_middle(each.bucket);
    }
    return count > 0 ? (uint64_t)(sum / count) : NOT_KNOWN;
}

/* The limit lies halfway between the median and the slow ones, on a logarithmic scale. */
uint32_t latencies_tail(const struct latencies *latencies)
{
    enum { TIMES_MEDIAN = 3, LEAST_GAP_MS = 10 };
    uint64_t median = latencies_percentile(latencies, 0, 50).number;
    if (median == NOT_KNOWN || median > UINT64_MAX / 4)
        return DECIMAL_BUCKETS;
    uint64_t least = median + LEAST_GAP_MS * NS_PER_MS;
    least = median * TIMES_MEDIAN > least ? median * TIMES_MEDIAN : least;
    uint64_t high = latencies_percentile(latencies, 0, 99).number;
    high = high >= least ? high : latencies_percentile(latencies, 0, 100).number;
    if (high < least)
        return DECIMAL_BUCKETS;
    uint64_t halfway = (uint64_t)sqrt((double)median * (double)high);
    return decimal_bucket_holding(halfway > least ? halfway : least);
}
