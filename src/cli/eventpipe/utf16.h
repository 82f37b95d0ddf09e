/* Reads a trace's UTF-16 strings, which may be unaligned. */
#ifndef CORSCOPE_CLI_EVENTPIPE_UTF16_H
#define CORSCOPE_CLI_EVENTPIPE_UTF16_H

#include "shared/base/buffer.h"
#include "shared/base/utf8.h"

/* Reads a NUL-terminated string, and returns it without the terminator. */
static inline struct span cursor_utf16(struct cursor *c)
{
    size_t size = 0;
    while (size + 1 < c->left && (c->at[size] | c->at[size + 1]))
        size += sizeof(uint16_t);
    struct span units = cursor_bytes(c, size);
    cursor_skip(c, sizeof(uint16_t));
    return units;
}

static inline void utf16_add_as_utf8(struct span units, struct buffer *out)
{
    uint16_t aligned[128];
    size_t count = 0;
    for (struct cursor c = cursor_over(units); c.left >= sizeof(uint16_t);) {
        uint32_t point = utf16_take(&c);
        count += utf16_of(point ? point : REPLACEMENT_CHARACTER, aligned + count);
        if (count + 2 > COUNT_OF(aligned) || c.left < sizeof(uint16_t)) {
            buffer_add_utf16(out, aligned, count);
            count = 0;
        }
    }
}

#endif
