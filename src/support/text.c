#include "support/text.h"

#include "base/clock.h"
#include "support/memory.h"

#include <inttypes.h>
#include <sys/random.h>

enum { REPLACEMENT = 0xfffd };

/* Takes one character; a malformed one takes a single byte and reads as U+FFFD. */
static uint32_t take_character(struct cursor *input)
{
    static const uint32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    uint32_t point = cursor_u8(input);
    if (point < 0x80)
        return point;
    if (point < 0xc0 || point >= 0xf8)
        return REPLACEMENT;
    unsigned trailing = 1U + (point >= 0xe0) + (point >= 0xf0);
    struct cursor c = *input;
    point &= 0x3fU >> trailing;
    for (unsigned i = 0; i < trailing; i++) {
        uint8_t byte = cursor_u8(&c);
        if ((byte & 0xc0) != 0x80)
            return REPLACEMENT;
        point = point << 6 | (byte & 0x3fU);
    }
    if (point < smallest[trailing] || point > 0x10ffff || (point & ~0x7ffU) == 0xd800)
        return REPLACEMENT;
    *input = c;
    return point;
}

char *text_from_bytes(struct span bytes)
{
    struct buffer text = {0};
    for (struct cursor c = cursor_over(bytes); cursor_more(&c);) {
        const uint8_t *start = c.at;
        uint32_t point = take_character(&c);
        if (point == 0 || point == REPLACEMENT)
            buffer_add_text(&text, "\xef\xbf\xbd");
        else
            buffer_add(&text, start, (size_t)(c.at - start));
    }
    return buffer_take(&text);
}

static bool needs_escape(uint32_t point, const char *also)
{
    bool control = point < 0x20 || (point >= 0x7f && point < 0xa0);
    bool separator_or_bidi =
        (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
    return control || separator_or_bidi || (point < 0x80 && strchr(also, (int)point));
}

/* The next character as it should be shown. */
static struct span take_escaped(struct cursor *c, const char *also, struct short_text *scratch)
{
    const uint8_t *start = c->at;
    uint32_t point = take_character(c);
    if (!needs_escape(point, also))
        return (struct span){start, (size_t)(c->at - start)};
    snprintf(scratch->text, sizeof(scratch->text), point < 0x80 ? "\\x%02x" : "\\u%04x", point);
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

bool text_matches(const char *pattern, const char *text)
{
    /* fnmatch() would take the brackets of [libc.so.6] and int[] for a set. */
    const char *after_star = NULL;
    const char *star_matched_to = text;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            star_matched_to = text;
        } else if (*pattern == *text) {
            pattern++;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++star_matched_to;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == 0;
}

struct short_text format_duration(uint64_t ns)
{
    struct short_text out;
    double ms = (double)ns / (double)NS_PER_MS;
    if (ms >= 999.5)
        snprintf(out.text, sizeof(out.text), "%.2f s", ms / 1000);
    else
        snprintf(out.text, sizeof(out.text),
                 ms >= 10 || ns % NS_PER_MS == 0 ? "%.0f ms" : "%.1f ms", ms);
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

struct short_text format_share(uint64_t part, uint64_t whole)
{
    struct short_text out;
    snprintf(out.text, sizeof(out.text), "%.1f%%",
             whole ? 100.0 * (double)part / (double)whole : 0);
    return out;
}

bool random_hex(char *out, size_t digits)
{
    uint8_t bytes[32];
    if (digits > sizeof(bytes) || getrandom(bytes, digits, 0) != (ssize_t)digits)
        return false;
    for (size_t i = 0; i < digits; i++)
        out[i] = "0123456789abcdef"[bytes[i] % 16];
    out[digits] = 0;
    return true;
}

void text_to_utf16(struct buffer *out, const char *text)
{
    struct cursor c = cursor_over((struct span){(const uint8_t *)text, strlen(text) + 1});
    while (cursor_more(&c)) {
        uint32_t point = take_character(&c);
        uint16_t units[] = {(uint16_t)point, (uint16_t)(0xdc00 | (point & 0x3ff))};
        if (point > 0xffff)
            units[0] = (uint16_t)(0xd800 | (point - 0x10000) >> 10);
        buffer_add(out, units, point > 0xffff ? sizeof(units) : sizeof(*units));
    }
}
