/* Decodes UTF-8 and UTF-16, and encodes UTF-16, one character at a time. */
#ifndef CORSCOPE_SHARED_BASE_UTF8_H
#define CORSCOPE_SHARED_BASE_UTF8_H

#include "shared/base/cursor.h"

enum { REPLACEMENT_CHARACTER = 0xfffd };

/* Reads one character. For a malformed one, consumes a single byte and returns U+FFFD. */
uint32_t utf8_take(struct cursor *input);

/* Reads one character of UTF-16, at any alignment. Returns a lone surrogate unchanged. */
static inline uint32_t utf16_take(struct cursor *input)
{
    uint32_t point = cursor_u16(input);
    if ((point & 0xfc00) != 0xd800)
        return point;
    struct cursor after = *input;
    uint32_t next = cursor_u16(&after);
    if ((next & 0xfc00) != 0xdc00)
        return point;
    *input = after;
    return 0x10000 + ((point & 0x3ff) << 10 | (next & 0x3ff));
}

/* Encodes a code point as UTF-16, and returns how many units it needs. */
static inline size_t utf16_of(uint32_t point, uint16_t units[2])
{
    units[0] = (uint16_t)(point > 0xffff ? 0xd800 | (point - 0x10000) >> 10 : point);
    units[1] = (uint16_t)(0xdc00 | (point & 0x3ff));
    return point > 0xffff ? 2 : 1;
}

#endif
