/* Makes text from the profiled process safe to show, and formats numbers for people to read. */
#ifndef CORSCOPE_CLI_SUPPORT_TEXT_H
#define CORSCOPE_CLI_SUPPORT_TEXT_H

#include "shared/base/buffer.h"

#include <stdio.h>

#define QUOTED(word) #word

/* Returns a new string of valid UTF-8. Invalid bytes and NULs become U+FFFD. */
char *text_from_bytes(struct span bytes);

/* Whether it is a control character, breaks a line or reorders text. */
bool text_is_unsafe(uint32_t point);

/* Escapes unsafe characters, bytes that are not UTF-8, and any character in `also`. */
void text_escape(struct buffer *out, const char *text, const char *also);
void text_print(FILE *out, const char *text);

/*
 * Removes digits, dots and commas, so that messages which differ only in their figures compare
 * equal. The caller frees the result.
 */
char *text_without_figures(const char *text);

/* Cuts the UTF-8 text from `start` on to about this many bytes, and marks that with three dots. */
void text_shorten(struct buffer *text, size_t start, size_t most);

/* Changes only ASCII letters. The caller frees the result. */
char *text_lower_case(const char *text);

/* Counts code points, not bytes. */
size_t text_width(const char *text);

/* Appends the text as UTF-16, including its terminator. */
void text_to_utf16(struct buffer *out, const char *text);

/* Writes up to 32 unpredictable hex digits, and a terminator. */
bool random_hex(char *out, size_t digits);

struct short_text {
    char text[32];
};

struct short_text format_duration(uint64_t ns);     /* 1.25 s, 310 ms, 40 us */
struct short_text format_period(uint64_t ns);       /* the same, or 15 s, 2 h 30 min, 7 d */
struct short_text format_date(uint64_t unix_ns);    /* 2026-03-01 14:30:00 UTC */
struct short_text format_instant(uint64_t unix_ns); /* 2026-03-01 14:30:00.250 */
struct short_text format_count(uint64_t count);     /* 12,345 */
struct short_text format_bytes(uint64_t bytes);     /* 12.3 MB */
struct short_text format_share(uint64_t part, uint64_t whole);       /* 12.3% */
struct short_text format_whole_share(uint64_t part, uint64_t whole); /* 12%, or <1% */

/* The entry of "a|b|c" at this index, or the index itself if there is none. */
struct short_text format_choice(const char *choices, uint64_t index);

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
