/*
 * Estimates the random error in each frame's number of CPU samples, from the order of the samples.
 * The sampler takes one sample of a thread in each period. For work that is regular or runs for
 * long stretches, that is far more exact than the same number of independent samples would be.
 */
#ifndef CORSCOPE_CLI_ANALYSIS_SAMPLING_ERROR_H
#define CORSCOPE_CLI_ANALYSIS_SAMPLING_ERROR_H

#include "cli/analysis/profile.h"

/*
 * For each frame, an upper bound on the variance of its number of samples. The caller frees both
 * arrays.
 */
struct sampling_errors {
    double *own;
    double *total;
};

/* The profile's timeline must have an entry for each sample. `sites` comes from profile_sites(). */
struct sampling_errors sampling_errors_of(const struct profile *profile, const uint32_t *sites);

#endif
