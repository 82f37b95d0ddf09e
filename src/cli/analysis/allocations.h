/* What the views of allocated and of live objects share. */
#ifndef CORSCOPE_CLI_ANALYSIS_ALLOCATIONS_H
#define CORSCOPE_CLI_ANALYSIS_ALLOCATIONS_H

#include "cli/analysis/event_reader.h"

/* Says how the figures were had, and how far they can be trusted. Call it once they are in. */
void allocations_describe_method(struct view *view);

#endif
