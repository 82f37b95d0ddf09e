/* Says which routes got slower or faster between two requests views, and in what. */
#ifndef CORSCOPE_CLI_ANALYSIS_REQUESTS_REQUEST_DIFF_H
#define CORSCOPE_CLI_ANALYSIS_REQUESTS_REQUEST_DIFF_H

#include "cli/analysis/view.h"

/* Adds tables to the result. Their figures are for one request, so a change in load does not show.
 */
void request_diff_add_tables(struct view *result, const struct view *before,
                             const struct view *after);

#endif
