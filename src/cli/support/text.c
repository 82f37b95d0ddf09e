#include "cli/support/text.h"

#include "cli/support/memory.h"
#include "shared/base/clock.h"
#include "shared/base/utf8.h"

#include <ctype.h>
#include <inttypes.h>
#include <unistd.h>

char *text_from_bytes(struct span bytes)
{
    struct buffer text = {0};
    struct cursor c = cursor_over(bytes);
    const uint8_t *uncopied = c.at;
    while (cursor_more(&c)) {
        const uint8_t *start = c.at;
        uint32_t point = utf8_take(&c);
        if (point != 0 && point != REPLACEMENT_CHARACTER)
            continue;
        buffer_add(&text, uncopied, (size_t)(start - uncopied));
        buffer_add_text(&text, "\xef\xbf\xbd");
        uncopied = c.at;
    }
    buffer_add(&text, uncopied, (size_t)(c.at - uncopied));
    return buffer_take(&text);
}

bool text_is_unsafe(uint32_t point)
{
    bool control = point < 0x20 || (point >= 0x7f && point < 0xa0);
    bool mark = point == 0x61c || point == 0x200e || point == 0x200f;
    return control || mark || (point >= 0x2028 && point <= 0x202e) ||
           (point >= 0x2066 && point <= 0x2069);
}

static bool needs_escape(uint32_t point, const char *also)
{
    return text_is_unsafe(point) || (point < 0x80 && strchr(also, (int)point));
}

/* Consumes one character, and returns it or its escape sequence. */
static struct span take_escaped(struct cursor *c, const char *also, struct short_text *scratch)
{
    const uint8_t *start = c->at;
    uint32_t point = utf8_take(c);
    struct span bytes = {start, (size_t)(c->at - start)};
    /* A terminal may take a byte that is not UTF-8 for a C1 control. */
    if (bytes.size == 1 && (point == REPLACEMENT_CHARACTER || needs_escape(point, also)))
        snprintf(scratch->text, sizeof(scratch->text), "\\x%02x", *start);
    else if (needs_escape(point, also))
        snprintf(scratch->text, sizeof(scratch->text), "\\u%04x", point);
    else
        return bytes;
    return span_of_string(scratch->text);
}

void text_escape(struct buffer *out, const char *text, const char *also)
{
    struct short_text scratch;
    for (struct cursor c = cursor_over(span_of_string(text)); cursor_more(&c);)
        buffer_add_span(out, take_escaped(&c, also, &scratch));
}

void text_print(FILE *out, const char *text)
{
    struct short_text scratch;
    for (struct cursor c = cursor_over(span_of_string(text)); cursor_more(&c);) {
        struct span shown = take_escaped(&c, "", &scratch);
        fwrite(shown.data, 1, shown.size, out);
    }
}

struct short_text format_duration(uint64_t ns)
{
    struct short_text out;
    double ms = (double)ns / (double)NS_PER_MS;
    if (ms >= 999.5)
        snprintf(out.text, sizeof(out.text), "%.2f s", ms / 1000);
    else if (ns > 0 && ns < NS_PER_US)
        snprintf(out.text, sizeof(out.text), "%" PRIu64 " ns", ns);
    else if (ns > 0 && ms < 0.9995)
        snprintf(out.text, sizeof(out.text), ms >= 0.01 ? "%.0f us" : "%.1f us", ms * 1000);
    else
        snprintf(out.text, sizeof(out.text),
                 ms >= 10 || ns % NS_PER_MS == 0 ? "%.0f ms" : "%.1f ms", ms);
    return out;
}

struct short_text format_period(uint64_t ns)
{
    static const struct {
        uint64_t seconds;
        const char *name;
    } units[] = {{86400, "d"}, {3600, "h"}, {60, "min"}, {1, "s"}};
    uint64_t seconds = (ns + NS_PER_S / 2) / NS_PER_S;
    if (!seconds || (seconds < 600 && ns % NS_PER_S))
        return format_duration(ns);
    struct short_text out = {0};
    for (size_t i = 0, used = 0; i < COUNT_OF(units); seconds %= units[i++].seconds) {
        if (seconds >= units[i].seconds)
            used += (size_t)snprintf(out.text + used, sizeof(out.text) - used, "%s%u %s",
                                     used ? " " : "", (unsigned)(seconds / units[i].seconds),
                                     units[i].name);
    }
    return out;
}

struct short_text format_date(uint64_t unix_ns)
{
    struct short_text out = {0};
    struct tm parts;
    time_t seconds = (time_t)(unix_ns / NS_PER_S);
    if (gmtime_r(&seconds, &parts))
        strftime(out.text, sizeof(out.text), "%Y-%m-%d %H:%M:%S UTC", &parts);
    return out;
}

struct short_text format_instant(uint64_t unix_ns)
{
    struct short_text out = format_date(unix_ns);
    char *zone = strstr(out.text, " UTC");
    if (zone)
        snprintf(zone, sizeof(" UTC"), ".%03u", (unsigned)(unix_ns / NS_PER_MS % 1000));
    return out;
}

struct short_text format_count(uint64_t count)
{
    struct short_text out = {0};
    char digits[24];
    int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);
    for (int i = 0, at = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            out.text[at++] = ',';
        out.text[at++] = digits[i];
    }
    return out;
}

struct short_text format_bytes(uint64_t bytes)
{
    static const char *const units[] = {"B", "KB", "MB", "GB", "TB"};
    struct short_text out;
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        amount /= 1024;
    snprintf(out.text, sizeof(out.text), unit && amount < 99.95 ? "%.1f %s" : "%.0f %s", amount,
             units[unit]);
    return out;
}

struct short_text format_choice(const char *choices, uint64_t index)
{
    struct short_text out;
    for (uint64_t skipped = 0; skipped < index && *choices; choices++)
        skipped += *choices == '|';
    int size = (int)strcspn(choices, "|");
    if (size)
        snprintf(out.text, sizeof(out.text), "%.*s", size, choices);
    else
        snprintf(out.text, sizeof(out.text), "%" PRIu64, index);
    return out;
}

struct short_text format_share(uint64_t part, uint64_t whole)
{
    struct short_text out;
    snprintf(out.text, sizeof(out.text), "%.1f%%",
             whole ? 100.0 * (double)part / (double)whole : 0);
    return out;
}

struct short_text format_whole_share(uint64_t part, uint64_t whole)
{
    struct short_text out = {"<1%"};
    double percent = whole ? 100.0 * (double)part / (double)whole : 0;
    if (percent >= 1 || !part)
        snprintf(out.text, sizeof(out.text), "%.0f%%", percent);
    return out;
}

void text_shorten(struct buffer *text, size_t start, size_t most)
{
    if (text->size - start <= most)
        return;
    size_t end = start + most;
    while (end > start && (text->data[end] & 0xc0) == 0x80)
        end--;
    buffer_truncate(text, end);
    buffer_add_text(text, "...");
}

bool random_hex(char *out, size_t digits)
{
    uint8_t bytes[32];
    if (digits > sizeof(bytes) || getentropy(bytes, digits) != 0)
        return false;
    for (size_t i = 0; i < digits; i++)
        out[i] = "0123456789abcdef"[bytes[i] % 16];
    out[digits] = 0;
    return true;
}

char *text_without_figures(const char *text)
{
    struct buffer rest = {0};
    for (; *text; text++)
        buffer_add(&rest, text, !strchr("0123456789.,", *text));
    return buffer_take(&rest);
}

size_t text_width(const char *text)
{
    size_t width = 0;
    for (; *text; text++)
        width += (*text & 0xc0) != 0x80;
    return width;
}

void text_to_utf16(struct buffer *out, const char *text)
{
    struct cursor c = cursor_over((struct span){(const uint8_t *)text, strlen(text) + 1});
    while (cursor_more(&c)) {
        uint16_t units[2];
        buffer_add(out, units, utf16_of(utf8_take(&c), units) * sizeof(*units));
    }
}

char *text_lower_case(const char *text)
{
    char *lower = xstrdup(text);
    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return lower;
}
