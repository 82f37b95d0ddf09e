/* The options of `report`, `diff` and `top` that choose the form of stacks, and requests. */
#ifndef CORSCOPE_CLI_COMMANDS_ROUTE_OPTIONS_H
#define CORSCOPE_CLI_COMMANDS_ROUTE_OPTIONS_H

#include "cli/analysis/selection.h"
#include "cli/commands/options.h"

enum {
    OPTION_PHYSICAL = 1400,
    OPTION_MINE,
    OPTION_NOT_MINE,
    OPTION_BY_ROUTE,
    OPTION_ROUTE,
    OPTION_SLOWER_THAN,
    OPTION_TRACE_ID
};

/* clang-format off */
#define PHYSICAL_OPTION \
    {OPTION_PHYSICAL, "physical", NULL, .help = "each thread's own frames, in place of async callers"}

#define AUTHOR_OPTIONS \
    {OPTION_MINE, "mine", "PATTERN", .help = "count this assembly, or these methods, as your code"}, \
    {OPTION_NOT_MINE, "not-mine", "PATTERN", .help = "count them as a library's"}

#define BY_ROUTE_OPTION \
    {OPTION_BY_ROUTE, "by-route", NULL, .help = "start each stack with its request's route"}

#define REQUEST_FILTER_OPTIONS \
    {OPTION_ROUTE, "route", "PATTERN", \
     .help = "only requests to this route: 'GET /orders/{id}', '/orders/*' or /orders/42"}, \
    {OPTION_TRACE_ID, "trace-id", "ID", \
     .help = "only this trace: its 32 hex digits, or a traceparent header"}

#define SLOWER_THAN_OPTION \
    {OPTION_SLOWER_THAN, "slower-than", "TIME", \
     .help = "only requests that took this long, such as 500ms, in the requests view"}
/* clang-format on */

static inline bool option_is_of_routes(int option)
{
    return option >= OPTION_PHYSICAL && option <= OPTION_TRACE_ID;
}

/* Prints an error for bad input. */
bool route_take_option(struct selection *selection, int option);

/* Checks the patterns against the recordings, and settles the routes. Prints any error. */
bool route_options_settle(struct selection *selection, const struct recording *const *recordings,
                          size_t count);

#endif
