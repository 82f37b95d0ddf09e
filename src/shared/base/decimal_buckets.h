/*
 * Histogram buckets that start at round numbers. Every number with two significant digits is the
 * lowest of a bucket, so a limit such as 250 ms divides a histogram exactly. No bucket is wider
 * than 2.5% of its numbers, except bucket zero, which has all below 100.
 */
#ifndef CORSCOPE_SHARED_BASE_DECIMAL_BUCKETS_H
#define CORSCOPE_SHARED_BASE_DECIMAL_BUCKETS_H

#include <stdint.h>

/* A decade has steps of 2 from 100 on, of 5 from 200 on, and of 10 from 500 on. */
enum {
    FIRST_OF_FIVES = 50,
    FIRST_OF_TENS = 110,
    BUCKETS_TO_A_DECADE = 160,
    DECIMAL_BUCKETS = 1 + 16 * BUCKETS_TO_A_DECADE,
};

static inline uint32_t decimal_bucket_holding(uint64_t number)
{
    if (number < 100)
        return 0;
    uint64_t bucket = 1;
    for (; number >= 1000; number /= 10)
        bucket += BUCKETS_TO_A_DECADE;
    bucket += number < 200   ? (number - 100) / 2
              : number < 500 ? FIRST_OF_FIVES + (number - 200) / 5
                             : FIRST_OF_TENS + (number - 500) / 10;
    return bucket < DECIMAL_BUCKETS ? (uint32_t)bucket : DECIMAL_BUCKETS - 1;
}

/* It also takes DECIMAL_BUCKETS, for the end of the last bucket. */
static inline uint64_t decimal_bucket_lowest(uint32_t bucket)
{
    if (!bucket)
        return 0;
    uint64_t step = (bucket - 1) % BUCKETS_TO_A_DECADE;
    uint64_t number = step < FIRST_OF_FIVES  ? 100 + step * 2
                      : step < FIRST_OF_TENS ? 200 + (step - FIRST_OF_FIVES) * 5
                                             : 500 + (step - FIRST_OF_TENS) * 10;
    for (uint32_t decade = (bucket - 1) / BUCKETS_TO_A_DECADE; decade > 0; decade--)
        number *= 10;
    return number;
}

static inline uint64_t decimal_bucket_middle(uint32_t bucket)
{
    return (decimal_bucket_lowest(bucket) + decimal_bucket_lowest(bucket + 1)) / 2;
}

#endif
