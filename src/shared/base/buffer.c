#include "shared/base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void (*buffer_on_failure)(void);

static void fail(struct buffer *buffer)
{
    if (buffer_on_failure)
        buffer_on_failure();
    buffer->failed = true;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

void buffer_truncate(struct buffer *buffer, size_t size)
{
    if (size < buffer->size) {
        buffer->size = size;
        buffer->data[size] = 0;
    }
}

void buffer_recycle(struct buffer *buffer)
{
    enum { MAX_IDLE_CAPACITY = 1 << 20 };
    if (buffer->capacity > MAX_IDLE_CAPACITY || buffer->failed)
        buffer_free(buffer);
    buffer_truncate(buffer, 0);
}

void buffer_drop_front(struct buffer *buffer, size_t size)
{
    if (size == 0 || size > buffer->size)
        return;
    memmove(buffer->data, buffer->data + size, buffer->size - size);
    buffer_truncate(buffer, buffer->size - size);
}

uint8_t *buffer_extend(struct buffer *buffer, size_t size)
{
    if (size > SIZE_MAX / 4 - buffer->size)
        fail(buffer);
    if (buffer->failed)
        return NULL;
    size_t needed = buffer->size + size + 1;
    if (needed > buffer->capacity || !buffer->data) {
        size_t capacity = buffer->capacity ? buffer->capacity * 2 : 64;
        if (capacity < needed)
            capacity = needed;
        uint8_t *data = realloc(buffer->data, capacity);
        if (!data) {
            fail(buffer);
            return NULL;
        }
        buffer->data = data;
        buffer->capacity = capacity;
    }
    uint8_t *added = buffer->data + buffer->size;
    buffer->size += size;
    buffer->data[buffer->size] = 0;
    return added;
}

void buffer_add(struct buffer *buffer, const void *data, size_t size)
{
    uint8_t *added = size ? buffer_extend(buffer, size) : NULL;
    if (added)
        memcpy(added, data, size);
}

void buffer_add_span(struct buffer *buffer, struct span span)
{
    buffer_add(buffer, span.data, span.size);
}

void buffer_add_text(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text));
}

void buffer_add_byte(struct buffer *buffer, uint8_t byte)
{
    buffer_add(buffer, &byte, 1);
}

void buffer_add_uleb(struct buffer *buffer, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        buffer_add_byte(buffer, (uint8_t)(value | 0x80));
    buffer_add_byte(buffer, (uint8_t)value);
}

void buffer_add_sleb(struct buffer *buffer, int64_t value)
{
    for (; value >= 0x40 || value < -0x40; value >>= 7)
        buffer_add_byte(buffer, (uint8_t)(value | 0x80));
    buffer_add_byte(buffer, (uint8_t)(value & 0x7f));
}

void buffer_add_block(struct buffer *buffer, struct span span)
{
    buffer_add_uleb(buffer, span.size);
    buffer_add_span(buffer, span);
}

void buffer_add_format(struct buffer *buffer, const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    int size = vasprintf(&text, format, args);
    va_end(args);
    if (size < 0) {
        fail(buffer);
        return;
    }
    buffer_add(buffer, text, (size_t)size);
    free(text);
}

static void add_code_point(struct buffer *buffer, uint32_t point)
{
    static const uint8_t lead[] = {0, 0xc0, 0xe0, 0xf0};
    int trailing = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    buffer_add_byte(buffer, (uint8_t)(lead[trailing] | point >> (6 * trailing)));
    while (trailing-- > 0)
        buffer_add_byte(buffer, (uint8_t)(0x80 | (point >> (6 * trailing) & 0x3f)));
}

void buffer_add_utf16(struct buffer *buffer, const uint16_t *units, size_t count)
{
    for (size_t i = 0; i < count && units[i]; i++) {
        uint32_t point = units[i];
        if ((point & 0xfc00) == 0xd800 && i + 1 < count && (units[i + 1] & 0xfc00) == 0xdc00)
            point = 0x10000 + ((point & 0x3ff) << 10 | (units[++i] & 0x3ffU));
        else if ((point & 0xf800) == 0xd800)
            point = 0xfffd;
        add_code_point(buffer, point);
    }
}
