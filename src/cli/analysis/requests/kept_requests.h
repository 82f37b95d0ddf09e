/* The tables of the requests that the agent has kept whole. */
#ifndef CORSCOPE_CLI_ANALYSIS_REQUESTS_KEPT_REQUESTS_H
#define CORSCOPE_CLI_ANALYSIS_REQUESTS_KEPT_REQUESTS_H

#include "cli/analysis/requests/causes.h"
#include "cli/analysis/requests/route_sums.h"

extern const struct column kept_request_columns[];
extern const struct column kept_timeline_columns[];

/*
 * Lists the slowest requests of each route, and some failed and some typical ones. If the selection
 * has traces, it lists all their requests, and fills in the timeline too.
 */
void kept_requests_list(struct table *requests, struct table *timeline, struct request_sums *sums,
                        struct request_records *records, struct causes *causes);

void kept_requests_sort(struct table *requests);

#endif
