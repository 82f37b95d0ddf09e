#ifndef CORSCOPE_CLI_ANALYSIS_VIEW_DIFF_H
#define CORSCOPE_CLI_ANALYSIS_VIEW_DIFF_H

#include "cli/analysis/view.h"

/*
 * Turns the later of two views of one type into a comparison. Its tables then list what changed.
 * Its stacks show what grew, or hold both profiles if `as_pair` is set.
 */
void view_diff(struct view *after, const struct view *before, bool as_pair);

/* Multiplies the weights of the stacks and of the routes. */
void view_scale(struct view *view, double factor);

#endif
