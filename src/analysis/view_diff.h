#ifndef CORSCOPE_ANALYSIS_VIEW_DIFF_H
#define CORSCOPE_ANALYSIS_VIEW_DIFF_H

#include "analysis/view.h"

/*
 * Turns the later of two views of one type into what changed: tables, and as stacks what grew, or
 * with `as_pair` both profiles.
 */
void view_diff(struct view *after, const struct view *before, bool as_pair);

#endif
