#include "cli/support/literal.h"

#include "cli/support/text.h"
#include "shared/base/clock.h"
#include "shared/base/utf8.h"

#include <math.h>
#include <stdlib.h>

static bool is_plain(uint32_t point, uint32_t quote)
{
    return point >= ' ' && point <= '~' && point != quote && point != '\\';
}

void literal_add_character(uint32_t point, uint32_t quote, struct buffer *out)
{
    static const char controls[] = "\b\f\n\r\t";
    const char *control = point && point < ' ' ? strchr(controls, (int)point) : NULL;
    uint16_t units[2];
    if (control || point == quote || point == '\\')
        buffer_add_format(out, "\\%c", control ? "bfnrt"[control - controls] : (char)point);
    else if (text_is_unsafe(point))
        buffer_add_format(out, "\\u%04x", point);
    else
        buffer_add_utf16(out, units, utf16_of(point, units));
}

void literal_add_escaped(struct span utf8, uint32_t quote, struct buffer *out)
{
    for (struct cursor c = cursor_over(utf8); cursor_more(&c);) {
        size_t plain = 0;
        while (plain < c.left && is_plain(c.at[plain], quote))
            plain++;
        if (plain)
            buffer_add_span(out, cursor_bytes(&c, plain));
        else
            literal_add_character(utf8_take(&c), quote, out);
    }
}

void literal_add_units(struct span utf16, struct buffer *out)
{
    uint8_t plain[256];
    size_t count = 0;
    for (struct cursor c = cursor_over(utf16); c.left >= sizeof(uint16_t);) {
        uint32_t point = utf16_take(&c);
        if (is_plain(point, '"') && count < sizeof(plain)) {
            plain[count++] = (uint8_t)point;
            continue;
        }
        buffer_add(out, plain, count);
        count = 0;
        literal_add_character(point, '"', out);
    }
    buffer_add(out, plain, count);
}

void literal_add_quoted(struct span utf8, struct buffer *out)
{
    buffer_add_byte(out, '"');
    literal_add_escaped(utf8, '"', out);
    buffer_add_byte(out, '"');
}

static void add_digits(uint64_t number, size_t at_least, struct buffer *out)
{
    char digits[20];
    size_t count = 0;
    for (; number || count < at_least; number /= 10)
        digits[sizeof(digits) - ++count] = (char)('0' + number % 10);
    buffer_add(out, digits + sizeof(digits) - count, count);
}

void literal_add_unsigned(uint64_t number, struct buffer *out)
{
    add_digits(number, 1, out);
}

double real_of_bits(uint64_t bits, bool is_double)
{
    union {
        uint64_t bits;
        float single;
        double twice;
    } read = {bits};
    return is_double ? read.twice : read.single;
}

void literal_add_real(double number, bool is_double, bool json, struct buffer *out)
{
    if (!isfinite(number)) {
        buffer_add_format(out, json ? "\"%s\"" : "%s",
                          isnan(number) ? "NaN"
                          : number > 0  ? "Infinity"
                                        : "-Infinity");
        return;
    }
    char text[40];
    for (int digits = is_double ? 15 : 6; digits <= 17; digits++) {
        snprintf(text, sizeof(text), "%.*g", digits, number);
        if (is_double ? strtod(text, NULL) == number : strtof(text, NULL) == (float)number)
            break;
    }
    buffer_add_text(out, text);
}

void literal_add_time(uint64_t unix_ns, enum time_form form, struct buffer *out)
{
    /* Cache the text up to the seconds, since one second can have a hundred thousand events. */
    static struct {
        time_t seconds;
        enum time_form form;
        char text[32];
    } last;
    time_t seconds = (time_t)(unix_ns / NS_PER_S);
    if (!*last.text || seconds != last.seconds || form != last.form) {
        struct tm parts = {0};
        if (form == TIME_ISO && gmtime_r(&seconds, &parts))
            strftime(last.text, sizeof(last.text), "\"%Y-%m-%dT%H:%M:%S.", &parts);
        else if (localtime_r(&seconds, &parts))
            strftime(last.text, sizeof(last.text), "%H:%M:%S.", &parts);
        last.seconds = seconds;
        last.form = form;
    }
    buffer_add_text(out, last.text);
    if (form == TIME_OF_DAY_MS)
        add_digits(unix_ns % NS_PER_S / NS_PER_MS, 3, out);
    else
        add_digits(unix_ns % NS_PER_S / NS_PER_US, 6, out);
    buffer_add_text(out, form == TIME_ISO ? "Z\"" : "");
}
