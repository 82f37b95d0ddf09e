/*
 * A bounded reader over untrusted bytes. A read past the end yields zeros and sets `failed`, which
 * stays set, so a parser checks once after a group of reads. Signal-safe.
 */
#ifndef CORSCOPE_SHARED_BASE_CURSOR_H
#define CORSCOPE_SHARED_BASE_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Bytes that someone else owns. */
struct span {
    const uint8_t *data;
    size_t size;
};

struct cursor {
    const uint8_t *at;
    size_t left;
    bool failed;
};

static inline struct span span_of_string(const char *text)
{
    return (struct span){(const uint8_t *)text, strlen(text)};
}

static inline bool span_equal(struct span a, struct span b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool span_is(struct span span, const char *text)
{
    return span_equal(span, span_of_string(text));
}

static inline bool span_starts_with(struct span span, const char *prefix)
{
    size_t size = strlen(prefix);
    return span.data && span.size >= size && memcmp(span.data, prefix, size) == 0;
}

/* The list ends with NULL. */
static inline bool span_starts_with_any(struct span span, const char *const *prefixes)
{
    while (*prefixes && !span_starts_with(span, *prefixes))
        prefixes++;
    return *prefixes;
}

static inline bool span_ends_with(struct span span, const char *suffix)
{
    size_t size = strlen(suffix);
    return span.data && span.size >= size &&
           memcmp(span.data + span.size - size, suffix, size) == 0;
}

/* Returns an empty span with NULL data unless the whole range lies inside `span`. */
static inline struct span span_slice(struct span span, uint64_t offset, uint64_t size)
{
    if (!span.data || offset > span.size || size > span.size - offset)
        return (struct span){0};
    return (struct span){span.data + offset, (size_t)size};
}

static inline struct span span_from(struct span span, uint64_t offset)
{
    return span_slice(span, offset, span.size - offset);
}

static inline struct cursor cursor_over(struct span span)
{
    return (struct cursor){span.data, span.size, false};
}

static inline struct cursor cursor_at(struct span span, uint64_t offset)
{
    struct span rest = span_from(span, offset);
    return (struct cursor){rest.data, rest.size, !rest.data};
}

static inline bool cursor_more(const struct cursor *c)
{
    return c->left > 0;
}

static inline void cursor_fail(struct cursor *c)
{
    c->failed = true;
    c->left = 0;
}

static inline struct span cursor_bytes(struct cursor *c, uint64_t size)
{
    if (size > c->left || !c->at) {
        if (size)
            cursor_fail(c);
        return (struct span){0};
    }
    struct span taken = {c->at, (size_t)size};
    c->at += size;
    c->left -= size;
    return taken;
}

static inline void cursor_skip(struct cursor *c, uint64_t size)
{
    (void)cursor_bytes(c, size);
}

static inline struct span cursor_rest(struct cursor *c)
{
    return cursor_bytes(c, c->left);
}

/* A little-endian integer of up to 8 bytes. */
static inline uint64_t cursor_uint(struct cursor *c, size_t size)
{
    uint64_t value = 0;
    struct span bytes = cursor_bytes(c, size);
    if (bytes.data)
        memcpy(&value, bytes.data, size);
    return value;
}

static inline uint8_t cursor_u8(struct cursor *c)
{
    return (uint8_t)cursor_uint(c, 1);
}

static inline uint16_t cursor_u16(struct cursor *c)
{
    return (uint16_t)cursor_uint(c, 2);
}

static inline uint32_t cursor_u32(struct cursor *c)
{
    return (uint32_t)cursor_uint(c, 4);
}

static inline uint64_t cursor_u64(struct cursor *c)
{
    return cursor_uint(c, 8);
}

static inline uint64_t cursor_leb(struct cursor *c, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = cursor_u8(c);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte & 0x80)
            continue;
        if (is_signed && (byte & 0x40) && shift + 7 < 64)
            value |= UINT64_MAX << (shift + 7);
        return value;
    }
    cursor_fail(c);
    return 0;
}

static inline uint64_t cursor_uleb(struct cursor *c)
{
    return cursor_leb(c, false);
}

static inline int64_t cursor_sleb(struct cursor *c)
{
    return (int64_t)cursor_leb(c, true);
}

/* Reads a ULEB128 length, and then that many bytes. */
static inline struct span cursor_block(struct cursor *c)
{
    return cursor_bytes(c, cursor_uleb(c));
}

/* A NUL-terminated string, without its terminator. */
static inline struct span cursor_string(struct cursor *c)
{
    const uint8_t *end = c->left ? memchr(c->at, 0, c->left) : NULL;
    if (!end) {
        cursor_fail(c);
        return (struct span){0};
    }
    struct span text = cursor_bytes(c, (uint64_t)(end - c->at));
    cursor_skip(c, 1);
    return text;
}

#endif
