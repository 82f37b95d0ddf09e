/* Splits a view's weight by route, and says so when a view cannot be split or filtered that way. */
#ifndef CORSCOPE_CLI_ANALYSIS_VIEW_ROUTES_H
#define CORSCOPE_CLI_ANALYSIS_VIEW_ROUTES_H

#include "cli/analysis/view.h"

/* The columns of a view's `routes`. */
enum { ROUTE_WEIGHT, ROUTE_NAME };

/* view_build() calls these, before it fills the view and after it has finished the profile. */
void view_routes_begin(struct view *view, const struct selection *selection);
void view_routes_finish(struct view *view, const struct selection *selection);

/* Whether any of the view's weight is known to be a request's. */
bool view_has_requests(const struct view *view);

/* Whether the weight of a trace may be too low, because some events have no ids. */
bool view_lacks_some_ids(const struct view *view);

/* Whether the fact names the selected routes or traces. */
bool view_fact_is_of_filter(struct view_fact fact);

#endif
