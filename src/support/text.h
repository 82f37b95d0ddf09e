/* Text that came from the profiled process, and numbers as people read them. */
#ifndef CORSCOPE_SUPPORT_TEXT_H
#define CORSCOPE_SUPPORT_TEXT_H

#include "base/buffer.h"

#include <stdio.h>

/* A new string of valid UTF-8. Bytes that are not, and NULs, become U+FFFD. */
char *text_from_bytes(struct span bytes);

/* Spells out control characters, those that reorder text, and any in `also`. */
void text_escape(struct buffer *out, const char *text, const char *also);
void text_print(FILE *out, const char *text);

/* `*` matches any run of characters, and nothing else is special. */
bool text_matches(const char *pattern, const char *text);

/* With its terminator. */
void text_to_utf16(struct buffer *out, const char *text);

/* Up to 32 digits that no one can guess, and a terminator. */
bool random_hex(char *out, size_t digits);

struct short_text {
    char text[32];
};

struct short_text format_duration(uint64_t ns);                /* 1.25 s, 310 ms */
struct short_text format_count(uint64_t count);                /* 12,345 */
struct short_text format_share(uint64_t part, uint64_t whole); /* 12.3% */

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
