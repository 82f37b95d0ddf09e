/* Logarithmic histogram buckets. A bucket's middle is within 1% of every number in that bucket. */
#ifndef CORSCOPE_SHARED_BASE_BUCKETS_H
#define CORSCOPE_SHARED_BASE_BUCKETS_H

#include <stdint.h>

enum { BUCKET_STEP_BITS = 6, BUCKETS_TO_A_DOUBLING = 1 << BUCKET_STEP_BITS };

static inline uint32_t bucket_holding(uint64_t number)
{
    uint32_t shift = number < BUCKETS_TO_A_DOUBLING
                         ? 0
                         : (uint32_t)(63 - __builtin_clzll(number) - BUCKET_STEP_BITS);
    return shift * BUCKETS_TO_A_DOUBLING + (uint32_t)(number >> shift);
}

static inline uint64_t bucket_middle(uint64_t bucket)
{
    uint64_t shift = bucket < BUCKETS_TO_A_DOUBLING ? 0 : bucket / BUCKETS_TO_A_DOUBLING - 1;
    return (2 * (bucket - shift * BUCKETS_TO_A_DOUBLING) + 1) << shift >> 1;
}

#endif
