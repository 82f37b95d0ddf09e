/*
 * A growable byte buffer; all zeros is an empty one. When memory runs out, `failed` is set and
 * later writes are ignored, so a writer checks once at the end. The content is always followed by
 * a NUL, so it serves as a string builder too.
 */
#ifndef CORSCOPE_SHARED_BASE_BUFFER_H
#define CORSCOPE_SHARED_BASE_BUFFER_H

#include "shared/base/cursor.h"

struct buffer {
    uint8_t *data;
    size_t size;
    size_t capacity;
    bool failed;
};

/*
 * If set, a buffer calls this when memory runs out. The CLI sets a function that exits, so code
 * that runs only in the CLI need not check `failed`.
 */
extern void (*buffer_on_failure)(void);

void buffer_free(struct buffer *buffer);
void buffer_truncate(struct buffer *buffer, size_t size);

/* Empties it for reuse, and gives its memory back if it has grown large or has failed. */
void buffer_recycle(struct buffer *buffer);

void buffer_drop_front(struct buffer *buffer, size_t size);

/* Grows the content by `size` uninitialised bytes and returns them, or NULL. */
uint8_t *buffer_extend(struct buffer *buffer, size_t size);

void buffer_add(struct buffer *buffer, const void *data, size_t size);
void buffer_add_span(struct buffer *buffer, struct span span);
void buffer_add_text(struct buffer *buffer, const char *text);
void buffer_add_byte(struct buffer *buffer, uint8_t byte);
void buffer_add_uleb(struct buffer *buffer, uint64_t value);
void buffer_add_sleb(struct buffer *buffer, int64_t value);
void buffer_add_block(struct buffer *buffer, struct span span);
void buffer_add_format(struct buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Adds UTF-16 as UTF-8, up to a NUL or `count` units. A lone surrogate becomes U+FFFD. */
void buffer_add_utf16(struct buffer *buffer, const uint16_t *units, size_t count);

/* Adds the lowest `size` bytes, in the little-endian form that cursor_uint() reads. */
static inline void buffer_add_uint(struct buffer *buffer, uint64_t value, size_t size)
{
    buffer_add(buffer, &value, size);
}

static inline struct span buffer_span(const struct buffer *buffer)
{
    return (struct span){buffer->data, buffer->size};
}

static inline const char *buffer_text(const struct buffer *buffer)
{
    return buffer->data ? (const char *)buffer->data : "";
}

#endif
