#include "cli/range_options.h"

#include "base/clock.h"
#include "support/memory.h"
#include "support/message.h"

/* Moves `text` past what it has matched. */
static bool take_fields(const char **text, const char *format, struct tm *parts)
{
    struct tm read = *parts;
    const char *rest = strptime(*text, format, &read);
    if (rest) {
        *text = rest;
        *parts = read;
    }
    return rest;
}

static bool parse_date(const char *text, uint64_t *ns)
{
    struct tm parts = {.tm_isdst = -1};
    char *rest = NULL;
    double fraction = 0;
    if (!take_fields(&text, "%Y-%m-%d", &parts))
        return false;
    if ((take_fields(&text, "T%H:%M", &parts) || take_fields(&text, " %H:%M", &parts)) &&
        take_fields(&text, ":%S", &parts) && *text == '.') {
        fraction = strtod(text, &rest);
        text = rest;
    }
    bool has_zone = take_fields(&text, " UTC", &parts) || take_fields(&text, "%z", &parts);
    long offset = parts.tm_gmtoff;
    int day = parts.tm_mday;
    time_t seconds = has_zone ? timegm(&parts) - offset : mktime(&parts);
    *ns = (uint64_t)seconds * NS_PER_S + (uint64_t)(fraction < 1 ? fraction * (double)NS_PER_S : 0);
    /* Those two turn 30 February into a day of March. */
    return !*text && fraction < 1 && parts.tm_mday == day && seconds > 0 &&
           (uint64_t)seconds < INT64_MAX / NS_PER_S;
}

static bool take_moment(const char *option, const char *text, struct moment *moment)
{
    moment->kind = parse_time(text, &moment->ns)   ? MOMENT_ELAPSED
                   : parse_date(text, &moment->ns) ? MOMENT_DATE
                                                   : MOMENT_NONE;
    if (moment->kind == MOMENT_NONE)
        say("%s takes a time such as 30, 30s, 1.5m or 00:00:30, or a date such as "
            "2026-03-01T14:30, not `%s`.",
            option, text);
    return moment->kind != MOMENT_NONE;
}

static bool is_positive(const char *option, uint64_t ns, const char *text)
{
    if (!ns)
        say("%s takes a time after the start, not `%s`.", option, text);
    return ns;
}

bool range_take_option(struct time_range *range, int option)
{
    if (option == OPTION_FROM)
        return take_moment("--from", optarg, &range->from);
    if (option == OPTION_TO)
        return take_moment("--to", optarg, &range->to) && is_positive("--to", range->to.ns, optarg);
    if (!options_time("--last", optarg, &range->last))
        return false;
    if (!range->last)
        say("--last must be more than zero. Leave it out for the whole.");
    return range->last;
}

static bool is_in_order(const struct time_range *range)
{
    return !range->to.kind || range->from.kind != range->to.kind || range->from.ns < range->to.ns;
}

bool range_take_both(struct time_range *range, const char *option)
{
    const char *dots = strstr(optarg, "..");
    char *from = xformat("%.*s", dots ? (int)(dots - optarg) : 0, optarg);
    *range = (struct time_range){0};
    bool is_sound = (!*from || take_moment(option, from, &range->from)) &&
                    (!dots || !dots[2] ||
                     (take_moment(option, dots + 2, &range->to) &&
                      is_positive(option, range->to.ns, dots + 2)));
    free(from);
    if (is_sound && (!dots || !is_in_order(range))) {
        say("%s takes a start and a later end, such as 10m..20m, ..5m or 2026-03-01T14:30.., not "
            "`%s`.",
            option, optarg);
        return false;
    }
    return is_sound;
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
