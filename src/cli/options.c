#include "cli/options.h"

#include "base/clock.h"
#include "base/cursor.h"
#include "support/message.h"

#include <inttypes.h>
#include <stdlib.h>

int options_next(int argc, char **argv, const char *short_options,
                 const struct option *long_options)
{
    const char *word = argv[optind];
    int option = getopt_long(argc, argv, short_options, long_options, NULL);
    if (option == ':')
        say("%s needs a value. See `corscope %s --help`.", word, argv[0]);
    else if (option == OPTION_BAD)
        say("%s has no option `%s`. See `corscope %s --help`.", argv[0], word, argv[0]);
    return option == ':' ? OPTION_BAD : option;
}

/* Plain decimals only: strtod() alone would take signs, exponents, `inf` and hexadecimal. */
static bool take_decimal(const char **text, double *value)
{
    char *end;
    *value = strtod(*text, &end);
    bool plain = end != *text && end == *text + strspn(*text, "0123456789.");
    *text = end;
    return plain;
}

static bool parse_clock_time(const char *text, double *seconds)
{
    static const double field_seconds[] = {1, 60, 3600, 86400};
    double fields[COUNT_OF(field_seconds)];
    size_t count = 0;
    do {
        if (count == COUNT_OF(fields) || !take_decimal(&text, &fields[count++]))
            return false;
    } while (*text++ == ':');
    *seconds = 0;
    for (size_t i = 0; i < count; i++)
        *seconds += fields[i] * field_seconds[count - 1 - i];
    return text[-1] == 0;
}

static bool parse_seconds(const char *text, double *seconds)
{
    static const struct {
        const char *suffix;
        double seconds;
    } units[] = {{"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"h", 3600}};
    if (strchr(text, ':'))
        return parse_clock_time(text, seconds);
    if (!take_decimal(&text, seconds))
        return false;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (strcmp(text, units[i].suffix) == 0) {
            *seconds *= units[i].seconds;
            return true;
        }
    }
    return false;
}

bool options_time(const char *option, const char *text, uint64_t *ns)
{
    const double ten_years = 10 * 365 * 86400.0;
    double seconds;
    if (!parse_seconds(text, &seconds) || seconds > ten_years) {
        say("%s takes a time such as 30, 30s, 1.5m or 00:00:30, not `%s`.", option, text);
        return false;
    }
    *ns = (uint64_t)(seconds * (double)NS_PER_S + 0.5);
    return true;
}

bool options_integer(const char *option, const char *text, uint64_t lowest, uint64_t highest,
                     uint64_t *value)
{
    *value = strtoull(text, NULL, 10);
    if (text[0] && text[strspn(text, "0123456789")] == 0 && *value >= lowest && *value <= highest)
        return true;
    say("%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not `%s`.", option, lowest,
        highest, text);
    return false;
}

bool options_share(const char *option, const char *text, double *share)
{
    const char *rest = text;
    if (take_decimal(&rest, share) && *share <= 100 && (!*rest || strcmp(rest, "%") == 0)) {
        *share /= 100;
        return true;
    }
    say("%s takes a percentage from 0%% to 100%%, not `%s`.", option, text);
    return false;
}

bool options_text_or_json(const char *text, bool *json)
{
    *json = strcmp(text, "json") == 0;
    if (*json || strcmp(text, "text") == 0)
        return true;
    say("--format takes text or json, not `%s`.", text);
    return false;
}
