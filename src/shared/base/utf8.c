#include "shared/base/utf8.h"

uint32_t utf8_take(struct cursor *input)
{
    static const uint32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    uint32_t point = cursor_u8(input);
    if (point < 0x80)
        return point;
    if (point < 0xc0 || point >= 0xf8)
        return REPLACEMENT_CHARACTER;
    unsigned trailing = 1U + (point >= 0xe0) + (point >= 0xf0);
    struct cursor c = *input;
    point &= 0x3fU >> trailing;
    for (unsigned i = 0; i < trailing; i++) {
        uint8_t byte = cursor_u8(&c);
        if ((byte & 0xc0) != 0x80)
            return REPLACEMENT_CHARACTER;
        point = point << 6 | (byte & 0x3fU);
    }
    if (point < smallest[trailing] || point > 0x10ffff || (point & ~0x7ffU) == 0xd800)
        return REPLACEMENT_CHARACTER;
    *input = c;
    return point;
}
