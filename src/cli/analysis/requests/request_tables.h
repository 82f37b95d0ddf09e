/* The tables of the requests view. docs/requests.md says what their columns mean. */
#ifndef CORSCOPE_CLI_ANALYSIS_REQUESTS_REQUEST_TABLES_H
#define CORSCOPE_CLI_ANALYSIS_REQUESTS_REQUEST_TABLES_H

#include "cli/analysis/requests/causes.h"
#include "cli/analysis/requests/route_sums.h"

/* In the order of the view's tables. */
enum { TABLE_KEPT_TIMELINE, TABLE_CAUSES, TABLE_SLOW, TABLE_CALLS, TABLE_KEPT, REQUEST_TABLES };

/* Adds them to the view, and its table of routes too. */
void request_tables_add(struct view *view);

/* What one route's requests spent on one cause. */
struct cause_time {
    uint32_t route;
    uint32_t cause;
    double of_speed[SPEEDS];
    double shown;
    double in_parallel; /* of what is shown */
};

void request_tables_add_time(struct view *view, const char *route, const struct cause *cause,
                             const struct cause_time *time);
void request_tables_add_calls(struct view *view, struct request_sums *sums,
                              struct request_records *records, struct causes *causes);

/* Call it once all time and all calls have been added. */
void request_tables_finish(struct view *view, const struct request_sums *sums,
                           const struct selection *selection);

#endif
