/*
 * How far chance has moved the frames' numbers of CPU samples, judged by their order. A thread is
 * sampled once in each period, which measures work that is regular, or runs for long stretches, far
 * better than as many independent draws would.
 */
#ifndef CORSCOPE_CLI_ANALYSIS_SAMPLING_ERROR_H
#define CORSCOPE_CLI_ANALYSIS_SAMPLING_ERROR_H

#include "cli/analysis/profile.h"

/* For each frame, a bound on the variance of its number of samples. Free both. */
struct sampling_errors {
    double *own;
    double *total;
};

/* The profile has a moment for each sample. `sites` is from profile_sites(). */
struct sampling_errors sampling_errors_of(const struct profile *profile, const uint32_t *sites);

#endif
