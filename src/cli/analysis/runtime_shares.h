/* Sums a view's time inside the runtime by the kind of work. */
#ifndef CORSCOPE_CLI_ANALYSIS_RUNTIME_SHARES_H
#define CORSCOPE_CLI_ANALYSIS_RUNTIME_SHARES_H

#include "cli/analysis/view.h"

/* Adds a fact that lists the kinds with over 1% of the weight. Call it once all weights are in. */
void runtime_shares_describe(struct view *view);

#endif
