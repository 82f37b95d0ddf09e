/*
 * The options of `report` and `diff` that choose a range of time. Each function prints an error for
 * bad input.
 */
#ifndef CORSCOPE_CLI_COMMANDS_RANGE_OPTIONS_H
#define CORSCOPE_CLI_COMMANDS_RANGE_OPTIONS_H

#include "cli/commands/options.h"
#include "cli/input/reading.h"

enum { OPTION_FROM = 1300, OPTION_TO, OPTION_LAST };

#define RANGE_OPTIONS                                                                   \
    {OPTION_FROM, "from", "WHEN", .help = "only from then on"},                         \
        {OPTION_TO, "to", "WHEN", .help = "only until then"},                           \
    {                                                                                   \
        OPTION_LAST, "last", "TIME", .help = "only this much, up to the end or to --to" \
    }

#define RANGE_NOTES                                                                                \
    "A TIME is 30, 30s, 1m30s, 5min or 00:00:30. WHEN is a TIME since the first file's start, a\n" \
    "time of day (14:30) or a date (2026-03-01T14:30), in local time or with Z or +01:00 after\n"  \
    "it, or the name of a file of a series."

static inline bool option_is_of_range(int option)
{
    return option >= OPTION_FROM && option <= OPTION_LAST;
}

bool range_take_option(struct time_range *range, int option);

/* Parses WHEN..WHEN, where either end may be left out. */
bool range_take_both(struct time_range *range, const char *option);

bool range_check(const struct time_range *range);

#endif
