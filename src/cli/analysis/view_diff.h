#ifndef CORSCOPE_CLI_ANALYSIS_VIEW_DIFF_H
#define CORSCOPE_CLI_ANALYSIS_VIEW_DIFF_H

#include "cli/analysis/view.h"

/*
 * Turns the later of two views of one type into what changed: tables, and as stacks what grew, or
 * with `as_pair` both profiles.
 */
void view_diff(struct view *after, const struct view *before, bool as_pair);

#endif
