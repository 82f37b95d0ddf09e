/* Code that the alloc view and the live view share. */
#ifndef CORSCOPE_CLI_ANALYSIS_ALLOCATIONS_H
#define CORSCOPE_CLI_ANALYSIS_ALLOCATIONS_H

#include "cli/analysis/event_reader.h"

/*
 * Adds facts and notes on whether the figures are exact or sampled. Call it after the view has its
 * samples.
 */
void allocations_describe_method(struct view *view);

#endif
