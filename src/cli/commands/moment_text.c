#include "cli/commands/time_text.h"

#include "cli/support/memory.h"
#include "shared/base/clock.h"
#include "shared/base/path.h"
#include "shared/format/format.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#define DIGITS "0123456789"

/* Each take_ function moves `text` past what it has matched. */
static bool take_word(const char **text, const char *word)
{
    bool found = strncasecmp(*text, word, strlen(word)) == 0;
    *text += found ? strlen(word) : 0;
    return found;
}

static bool take_number(const char **text, int fewest_digits, int most_digits, int *number)
{
    int count = 0;
    for (*number = 0; count < most_digits && isdigit((unsigned char)(*text)[count]); count++)
        *number = *number * 10 + ((*text)[count] - '0');
    *text += count >= fewest_digits ? count : 0;
    return count >= fewest_digits;
}

static uint64_t take_fraction(const char **text)
{
    uint64_t ns = 0;
    if ((**text != '.' && **text != ',') || !isdigit((unsigned char)(*text)[1]))
        return 0;
    ++*text;
    for (uint64_t worth = NS_PER_S / 10; isdigit((unsigned char)**text); worth /= 10)
        ns += worth * (uint64_t)(*(*text)++ - '0');
    return ns;
}

/* Parses the rest of the text as a time zone: nothing, Z, UTC, +01, +01:00 or GMT-0500. */
static bool parse_zone(const char *text, struct moment *clock)
{
    take_word(&text, " ");
    clock->has_zone = *text;
    if (take_word(&text, "Z"))
        return !*text;
    if (!take_word(&text, "UTC"))
        take_word(&text, "GMT");
    int sign = take_word(&text, "+") ? 1 : take_word(&text, "-") ? -1 : 0;
    int hours = 0;
    int minutes = 0;
    if (sign && (!take_number(&text, 1, 2, &hours) ||
                 ((take_word(&text, ":") || *text) && !take_number(&text, 2, 2, &minutes))))
        return false;
    clock->zone = sign * (hours * 3600L + minutes * 60L);
    return !*text && hours < 24 && minutes < 60;
}

/*
 * Parses 14:30, 14:30:05.25 or 2:30 pm, with any zone. After a date, it also accepts 14 and 143005.
 */
static bool parse_clock(const char *text, bool may_be_compact, struct moment *clock)
{
    int fields[3] = {0};
    size_t count = 1;
    if (!take_number(&text, 1, 2, &fields[0]))
        return false;
    bool has_colons = *text == ':';
    while (count < COUNT_OF(fields) &&
           (has_colons ? take_word(&text, ":") : isdigit((unsigned char)*text) != 0)) {
        if (!take_number(&text, 1 + !has_colons, 2, &fields[count++]))
            return false;
    }
    *clock = (struct moment){.kind = MOMENT_TIME_OF_DAY, .has_seconds = count == 3};
    uint64_t fraction = clock->has_seconds ? take_fraction(&text) : 0;
    bool is_pm = take_word(&text, "pm") || take_word(&text, " pm");
    if (is_pm || take_word(&text, "am") || take_word(&text, " am")) {
        if (fields[0] < 1 || fields[0] > 12)
            return false;
        fields[0] = fields[0] % 12 + (is_pm ? 12 : 0);
    } else if (!has_colons && !may_be_compact) {
        return false;
    }
    clock->ns = (uint64_t)(fields[0] * 3600 + fields[1] * 60 + fields[2]) * NS_PER_S + fraction;
    return fields[0] < 24 && fields[1] < 60 && fields[2] < 60 && parse_zone(text, clock);
}

/* The year must come first, since 01/03 means one day in America and another elsewhere. */
static bool take_day(const char **text, struct tm *day)
{
    int year;
    int month;
    if (!take_number(text, 4, 4, &year))
        return false;
    const char *mark = take_word(text, "-") ? "-" : take_word(text, "/") ? "/" : "";
    if (!take_number(text, *mark ? 1 : 2, 2, &month) || !take_word(text, mark) ||
        !take_number(text, *mark ? 1 : 2, 2, &day->tm_mday))
        return false;
    day->tm_year = year - 1900;
    day->tm_mon = month - 1;
    /* timegm() turns 30 February into a day in March, which shows that the date does not exist. */
    struct tm real = *day;
    timegm(&real);
    return year >= 1970 && year < 2200 && real.tm_mon == day->tm_mon;
}

static bool take_recent_day(const char **text, struct tm *day)
{
    bool is_today = take_word(text, "today");
    if (!is_today && !take_word(text, "yesterday"))
        return false;
    localtime_r(&(time_t){time(NULL)}, day);
    day->tm_mday -= !is_today;
    return true;
}

static bool parse_date(const char *text, uint64_t *ns)
{
    struct tm parts = {0};
    struct moment clock = {0};
    if (!take_recent_day(&text, &parts) && !take_day(&text, &parts))
        return false;
    /*
     * In 2026-03-01-05:00 the rest is a zone, while in a file name such as 20260301-143000 it is a
     * time.
     */
    bool is_zone = strlen(text) < strlen("-143000") && *text != ' ' && *text != '_' &&
                   toupper((unsigned char)*text) != 'T';
    if (!((!is_zone && strchr("Tt _-", *text) && parse_clock(text + 1, true, &clock)) ||
          (clock = (struct moment){0}, parse_zone(text, &clock))))
        return false;
    parts.tm_hour = parts.tm_min = 0;
    parts.tm_sec = (int)(clock.ns / NS_PER_S);
    time_t times[2] = {0};
    if (clock.has_zone)
        times[0] = timegm(&parts) - clock.zone;
    else if (local_times_of(parts, times) != 1)
        return false;
    *ns = (uint64_t)times[0] * NS_PER_S + clock.ns % NS_PER_S;
    return times[0] > 0;
}

/*
 * Takes the time from a name such as profiles/shop-20260301T143000.000Z-4242.corscope, or from any
 * part of it that includes the time stamp.
 */
static bool parse_series_name(const char *text, uint64_t *ns)
{
    const size_t size = strlen("20260301T143000.000Z");
    for (const char *at = path_base(text); strlen(at) >= size; at++) {
        const char *rest = at + size;
        if (take_word(&rest, "-"))
            rest += strspn(rest, DIGITS);
        take_word(&rest, RECORDING_EXTENSION);
        if (*rest || at[size - 1] != 'Z' || strspn(at, DIGITS) != strlen("20260301"))
            continue;
        char *stamp = xformat("%.*s", (int)size, at);
        bool is_date = parse_date(stamp, ns);
        free(stamp);
        return is_date;
    }
    return false;
}

/* Seconds since 1970, as `date +%s` prints them, or milliseconds, as in Grafana's addresses. */
static bool parse_unix_time(const char *text, uint64_t *ns)
{
    take_word(&text, "@");
    size_t digits = strspn(text, DIGITS);
    if ((digits != 10 && digits != 13) || *text == '0')
        return false;
    *ns = strtoull(text, NULL, 10) * (digits == 10 ? NS_PER_S : NS_PER_MS);
    text += digits;
    *ns += digits == 10 ? take_fraction(&text) : 0;
    return !*text;
}

/* now, now-10m or `10m ago`. */
static bool parse_time_ago(const char *text, uint64_t *ns)
{
    uint64_t ago = 0;
    const char *word = strcasestr(text, " ago");
    char *length = xformat("%.*s", word ? (int)(word - text) : 0, text);
    bool is_valid = take_word(&text, "now")
                        ? !*text || (*text == '-' && parse_time(text + 1, &ago))
                        : word && !word[strlen(" ago")] && parse_time(length, &ago);
    free(length);
    *ns = clock_ns(CLOCK_REALTIME) - ago;
    return is_valid;
}

bool parse_moment(const char *text, struct moment *moment)
{
    const char *clock = text;
    bool is_marked = take_word(&clock, "T");
    if (parse_clock(clock, is_marked, moment)) {
        moment->has_elapsed = parse_time(text, &moment->elapsed);
        snprintf(moment->text, sizeof(moment->text), "%s", text);
        return true;
    }
    *moment = (struct moment){.kind = MOMENT_DATE};
    if (parse_date(text, &moment->ns) || parse_series_name(text, &moment->ns) ||
        parse_unix_time(text, &moment->ns) || parse_time_ago(text, &moment->ns))
        return true;
    moment->kind = MOMENT_ELAPSED;
    return parse_time(text + (*text == '+'), &moment->ns);
}
