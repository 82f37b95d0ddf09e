/* Reads single values from the records that answer `watch`. One out of range fails the cursor. */
#ifndef CORSCOPE_CLI_RECORDING_FIELDS_H
#define CORSCOPE_CLI_RECORDING_FIELDS_H

#include "cli/support/text.h"

static inline char *read_text(struct cursor *c)
{
    return text_from_bytes(cursor_block(c));
}

static inline uint32_t read_between(struct cursor *c, uint64_t lowest, uint64_t highest)
{
    uint64_t value = cursor_uleb(c);
    if (value < lowest || value > highest)
        cursor_fail(c);
    return c->failed ? 0 : (uint32_t)value;
}

static inline uint32_t read_u32(struct cursor *c)
{
    return read_between(c, 0, UINT32_MAX);
}

#endif
