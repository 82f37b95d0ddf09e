#include "cli/commands/range_options.h"

#include "cli/support/memory.h"
#include "cli/support/message.h"

static bool take_moment(const char *option, const char *text, struct moment *moment)
{
    if (parse_moment(text, moment))
        return true;
    say("%s takes a time from the start (90s, 1m30s), a time of day (14:30) or a date "
        "(2026-03-01T14:30), not `%s`. A zone is written Z or +01:00, and is needed in the hour in "
        "which the clocks change.",
        option, text);
    return false;
}

static bool take_end(const char *option, const char *text, struct moment *moment)
{
    if (!take_moment(option, text, moment))
        return false;
    if (moment->kind != MOMENT_ELAPSED || moment->ns)
        return true;
    say("%s takes a time after the start, not `%s`.", option, text);
    return false;
}

bool range_take_option(struct time_range *range, int option)
{
    if (option == OPTION_FROM)
        return take_moment("--from", optarg, &range->from);
    if (option == OPTION_TO)
        return take_end("--to", optarg, &range->to);
    if (!options_time("--last", optarg, &range->last))
        return false;
    if (!range->last)
        say("--last must be more than zero. Leave it out for the whole.");
    return range->last;
}

/* Times of day can be compared only once their days are known. */
static bool is_in_order(const struct time_range *range)
{
    return !range->to.kind || range->to.kind == MOMENT_TIME_OF_DAY ||
           range->from.kind != range->to.kind || range->from.ns < range->to.ns;
}

bool range_take_both(struct time_range *range, const char *option)
{
    const char *dots = strstr(optarg, "..");
    char *from = xformat("%.*s", dots ? (int)(dots - optarg) : 0, optarg);
    *range = (struct time_range){0};
    bool is_valid = (!*from || take_moment(option, from, &range->from)) &&
                    (!dots || !dots[2] || take_end(option, dots + 2, &range->to));
    free(from);
    if (is_valid && (!dots || !is_in_order(range))) {
        say("%s takes a start and a later end, such as 10m..20m, ..5m or 14:30.., not "
            "`%s`.",
            option, optarg);
        return false;
    }
    return is_valid;
}

bool range_check(const struct time_range *range)
{
    if (range->last && range->from.kind)
        say("--last and --from both say where to start. Give one.");
    else if (!is_in_order(range))
        say("--to must be later than --from.%s",
            range->to.kind == MOMENT_ELAPSED ? " Both count from the start of the recording." : "");
    else
        return true;
    return false;
}
