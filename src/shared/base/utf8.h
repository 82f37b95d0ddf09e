#ifndef CORSCOPE_SHARED_BASE_UTF8_H
#define CORSCOPE_SHARED_BASE_UTF8_H

#include "shared/base/cursor.h"

enum { REPLACEMENT_CHARACTER = 0xfffd };

/* Takes one character; a malformed one takes a single byte and reads as U+FFFD. */
uint32_t utf8_take(struct cursor *input);

/* Takes one character of UTF-16, at any alignment. A lone surrogate reads as itself. */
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

/* Returns how many units the character has. */
static inline size_t utf16_of(uint32_t point, uint16_t units[2])
{
    units[0] = (uint16_t)(point > 0xffff ? 0xd800 | (point - 0x10000) >> 10 : point);
    units[1] = (uint16_t)(0xdc00 | (point & 0x3ff));
    return point > 0xffff ? 2 : 1;
}

#endif
