#include "cli/commands/time_text.h"

#include "shared/base/clock.h"
#include "shared/base/cursor.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#define DIGITS "0123456789"

bool take_decimal(const char **text, double *value)
{
    char *end;
    *value = strtod(*text, &end);
    bool plain = end != *text && end == *text + strspn(*text, DIGITS ".");
    *text = end;
    return plain;
}

static bool parse_clock_time(const char *text, double *seconds)
{
    static const double field_seconds[] = {1, 60, 3600, 86400};
    double fields[COUNT_OF(field_seconds)];
    size_t count = 0;
    size_t digits = strspn(text, DIGITS);
    bool has_days = digits && text[digits] == '.';
    if (has_days) {
        fields[count++] = (double)strtoull(text, NULL, 10);
        text += digits + 1;
    }
    do {
        bool is_whole = text[strspn(text, DIGITS)] != '.';
        if (count == COUNT_OF(fields) || !take_decimal(&text, &fields[count++]) ||
            (*text && !is_whole))
            return false;
    } while (*text++ == ':');
    *seconds = 0;
    for (size_t i = 0; i < count; i++)
        *seconds += fields[i] * field_seconds[count - 1 - i];
    return text[-1] == 0 && (!has_days || count == COUNT_OF(fields));
}

/*
 * Returns the unit's length in seconds and moves `text` past it, or returns zero if there is no
 * unit.
 */
static double take_unit(const char **text)
{
    static const struct {
        const char *names;
        double seconds;
    } units[] = {{" ns nsec nanosecond nanoseconds ", 1e-9},
                 {" us \u00b5s \u03bcs usec microsecond microseconds ", 1e-6},
                 {" ms msec msecs millis millisecond milliseconds ", 1e-3},
                 {" s sec secs second seconds ", 1},
                 {" m min mins minute minutes ", 60},
                 {" h hr hrs hour hours ", 3600},
                 {" d day days ", 86400},
                 {" w week weeks ", 7 * 86400}};
    char word[20];
    int size = (int)strcspn(*text, DIGITS ". ");
    if (snprintf(word, sizeof(word), " %.*s ", size, *text) >= (int)sizeof(word))
        return 0;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (strcasestr(units[i].names, word)) {
            *text += size;
            return units[i].seconds;
        }
    }
    return 0;
}

static bool parse_parts(const char *text, double *seconds)
{
    *seconds = 0;
    for (double larger = 0, amount; take_decimal(&text, &amount);) {
        /*
         * A number without a unit is seconds, either alone or after minutes as in 1m30. We refuse
         * 14h30, which may be meant as a time of day.
         */
        if (!*text) {
            *seconds += amount;
            return larger == 0 || larger == 60;
        }
        text += *text == ' ';
        double unit = take_unit(&text);
        if (unit == 0 || (larger != 0 && unit >= larger))
            return false;
        *seconds += amount * unit;
        if (!*text)
            return true;
        text += *text == ' ';
        larger = unit;
    }
    return false;
}

bool parse_time(const char *text, uint64_t *ns)
{
    const double ten_years = 10 * 365 * 86400.0;
    double seconds;
    bool is_valid = strchr(text, ':')
                        ? parse_clock_time(text, &seconds)
                        : parse_parts(text + (strncasecmp(text, "PT", 2) == 0 ? 2 : 0), &seconds);
    if (!is_valid || seconds > ten_years)
        return false;
    *ns = (uint64_t)(seconds * (double)NS_PER_S + 0.5);
    return true;
}
