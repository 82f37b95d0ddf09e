#include "cli/commands/route_options.h"

#include "cli/analysis/authors.h"
#include "cli/analysis/route_choice.h"
#include "cli/analysis/trace_id.h"
#include "cli/support/memory.h"
#include "cli/support/message.h"

static bool take_route(struct selection *selection)
{
    if (!optarg[strspn(optarg, " \t\r\n")]) {
        say("--route takes a route, such as 'GET /orders/{id}' or '/orders/*'.");
        return false;
    }
    arrput(selection->route_patterns, optarg);
    return true;
}

static bool take_trace(struct selection *selection)
{
    struct trace_ids ids;
    if (!trace_id_parse(optarg, &ids)) {
        say("--trace-id takes a W3C trace id (32 hex digits, not all zero) or a traceparent "
            "header, not `%s`.",
            optarg);
        return false;
    }
    arrput(selection->traces, ids);
    return true;
}

/* Elsewhere a bare number is seconds, but here people think in milliseconds. */
static bool take_slower_than(struct selection *selection)
{
    enum { FIRST_AMBIGUOUS = 10 };
    const char *rest = optarg;
    double number;
    if (take_decimal(&rest, &number) && !*rest && number >= FIRST_AMBIGUOUS) {
        say("--slower-than needs a unit here: %sms or %ss.", optarg, optarg);
        return false;
    }
    return options_time("--slower-than", optarg, &selection->slower_than);
}

bool route_take_option(struct selection *selection, int option)
{
    selection->is_physical |= option == OPTION_PHYSICAL;
    selection->by_route |= option == OPTION_BY_ROUTE;
    if (option == OPTION_MINE)
        arrput(selection->mine, optarg);
    if (option == OPTION_NOT_MINE)
        arrput(selection->not_mine, optarg);
    if (option == OPTION_ROUTE)
        return take_route(selection);
    if (option == OPTION_SLOWER_THAN)
        return take_slower_than(selection);
    return option != OPTION_TRACE_ID || take_trace(selection);
}

bool route_options_settle(struct selection *selection, const struct recording *const *recordings,
                          size_t count)
{
    char *error = route_choice_settle(selection, recordings, count);
    if (!error)
        return authors_check(selection, recordings, count);
    say("%s", error);
    free(error);
    return false;
}
