/* Reads the runtime's compressed numbers, which are made of half bytes, the low half first. */
#ifndef CORSCOPE_SHARED_IMAGE_NIBBLES_H
#define CORSCOPE_SHARED_IMAGE_NIBBLES_H

#include "shared/base/cursor.h"

struct nibbles {
    struct span bytes;
    size_t position; /* in half bytes */
    bool failed;
};

static inline uint8_t nibbles_take(struct nibbles *n)
{
    n->failed |= n->position / 2 >= n->bytes.size;
    if (n->failed)
        return 0;
    uint8_t byte = n->bytes.data[n->position / 2];
    return n->position++ % 2 ? byte >> 4 : byte & 0xf;
}

/* Each nibble has three bits of the number, highest first, and a bit that says if more follow. */
static inline uint32_t nibbles_unsigned(struct nibbles *n)
{
    uint32_t value = 0;
    for (uint8_t nibble = 8; nibble & 8;) {
        nibble = nibbles_take(n);
        value = value << 3 | (nibble & 7);
    }
    return value;
}

/* The lowest bit is the sign. The result wraps around, so that it can be added to an offset. */
static inline uint32_t nibbles_difference(struct nibbles *n)
{
    uint32_t value = nibbles_unsigned(n);
    return value & 1 ? 0 - (value >> 1) : value >> 1;
}

static inline uint64_t nibbles_pointer(struct nibbles *n)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 4)
        value |= (uint64_t)nibbles_take(n) << shift;
    return value;
}

static inline size_t nibbles_bytes_read(const struct nibbles *n)
{
    return (n->position + 1) / 2;
}

#endif
