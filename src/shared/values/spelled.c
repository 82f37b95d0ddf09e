#include "shared/values/spelled.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define TICKS_PER_S UINT64_C(10000000)
#define TICKS_PER_DAY (86400 * TICKS_PER_S)
#define TICKS_MASK (UINT64_MAX >> 2)

enum { MAX_SCALE = 28, KIND_UTC = 1 };

__attribute__((format(printf, 2, 3))) static void add(struct spelled *out, const char *format, ...)
{
    size_t size = strlen(out->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(out->text + size, sizeof(out->text) - size, format, arguments);
    va_end(arguments);
}

static unsigned scale_of(uint32_t flags)
{
    unsigned scale = flags >> 16 & 0xff;
    return scale < MAX_SCALE ? scale : MAX_SCALE;
}

struct spelled spell_decimal(uint32_t flags, uint32_t high, uint64_t low)
{
    struct spelled backwards;
    char *at = backwards.text + sizeof(backwards.text);
    *--at = 0;
    unsigned __int128 rest = (unsigned __int128)high << 64 | low;
    for (unsigned place = 0; rest || place <= scale_of(flags); place++, rest /= 10) {
        if (place && place == scale_of(flags))
            *--at = '.';
        *--at = (char)('0' + (int)(rest % 10));
    }
    struct spelled out = {""};
    add(&out, "%s%s", flags >> 31 && (high || low) ? "-" : "", at);
    return out;
}

long double decimal_value(uint32_t flags, uint32_t high, uint64_t low)
{
    long double divisor = flags >> 31 ? -1 : 1;
    for (unsigned i = 0; i < scale_of(flags); i++)
        divisor *= 10;
    return ((long double)high * 0x1p64L + (long double)low) / divisor;
}

/* Days count from the first of January of the year 1. */
struct spelled spell_date(uint32_t day)
{
    static const uint8_t month_days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    /* The last of four centuries, and the last of four years, have one more day: hence `most`. */
    static const struct {
        uint32_t days, years, most;
    } cycles[] = {{146097, 400, UINT32_MAX}, {36524, 100, 3}, {1461, 4, UINT32_MAX}, {365, 1, 3}};
    uint32_t year = 1;
    for (size_t i = 0; i < sizeof(cycles) / sizeof(*cycles); i++) {
        uint32_t count =
            day / cycles[i].days < cycles[i].most ? day / cycles[i].days : cycles[i].most;
        year += count * cycles[i].years;
        day -= count * cycles[i].days;
    }
    bool leap = year % 4 == 0 && (year % 100 || year % 400 == 0);
    uint32_t month = 0;
    for (uint32_t days;
         month < 11 && day >= (days = month_days[month] + (uint32_t)(month == 1 && leap)); month++)
        day -= days;
    struct spelled out = {""};
    add(&out, "%04u-%02u-%02u", year, month + 1, day + 1);
    return out;
}

static void add_time_of_day(struct spelled *out, uint64_t ticks)
{
    unsigned seconds = (unsigned)(ticks % TICKS_PER_DAY / TICKS_PER_S);
    add(out, "%02u:%02u:%02u", seconds / 3600, seconds / 60 % 60, seconds % 60);
    if (ticks % TICKS_PER_S)
        add(out, ".%07u", (unsigned)(ticks % TICKS_PER_S));
}

struct spelled spell_date_time(uint64_t data)
{
    struct spelled out = spell_date((uint32_t)((data & TICKS_MASK) / TICKS_PER_DAY));
    add(&out, "T");
    add_time_of_day(&out, data & TICKS_MASK);
    if (data >> 62 == KIND_UTC)
        add(&out, "Z");
    return out;
}

struct spelled spell_date_time_offset(uint64_t utc_ticks, int minutes)
{
    struct spelled out =
        spell_date_time((utc_ticks + (uint64_t)minutes * 60 * TICKS_PER_S) & TICKS_MASK);
    int size = minutes < 0 ? -minutes : minutes;
    add(&out, "%c%02d:%02d", minutes < 0 ? '-' : '+', size / 60, size % 60);
    return out;
}

struct spelled spell_time_span(int64_t ticks)
{
    uint64_t size = ticks < 0 ? -(uint64_t)ticks : (uint64_t)ticks;
    struct spelled out = {{ticks < 0 ? '-' : 0}};
    if (size >= TICKS_PER_DAY)
        add(&out, "%u.", (unsigned)(size / TICKS_PER_DAY));
    add_time_of_day(&out, size);
    return out;
}

struct spelled spell_guid(const uint8_t bytes[16])
{
    /* The first three parts are little-endian numbers. */
    static const uint8_t order[] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    struct spelled out = {""};
    char *at = out.text;
    for (size_t i = 0; i < sizeof(order); i++) {
        if (i >= 4 && i <= 10 && i % 2 == 0)
            *at++ = '-';
        *at++ = "0123456789abcdef"[bytes[order[i]] >> 4];
        *at++ = "0123456789abcdef"[bytes[order[i]] & 15];
    }
    return out;
}
