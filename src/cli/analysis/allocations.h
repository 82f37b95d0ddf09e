/* Code that the views of allocations share. */
#ifndef CORSCOPE_CLI_ANALYSIS_ALLOCATIONS_H
#define CORSCOPE_CLI_ANALYSIS_ALLOCATIONS_H

#include "cli/analysis/event_reader.h"

/*
 * Returns how many objects or blocks an aggregate of allocations stands for. For a sample that is a
 * fraction, which we carry over to the next in `left_over`. Start that at 0.5.
 */
uint64_t allocations_estimate_count(const struct recorded_aggregate *aggregate, double *left_over);

/*
 * Adds facts and notes on whether the figures are exact or sampled. Call it after the view has its
 * samples.
 */
void allocations_describe_method(struct view *view);

#endif
