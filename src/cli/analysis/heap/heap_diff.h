#ifndef CORSCOPE_CLI_ANALYSIS_HEAP_HEAP_DIFF_H
#define CORSCOPE_CLI_ANALYSIS_HEAP_HEAP_DIFF_H

#include "cli/analysis/view.h"

/* Adds to `result` the tables and the fact that show how the types in two heap views differ. */
void heap_compare_types(struct view *result, const struct view *before, const struct view *after);

#endif
