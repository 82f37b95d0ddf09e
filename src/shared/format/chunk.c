#include "shared/format/chunk.h"

#include <pthread.h>

/*
 * This is zlib's CRC-32, written out because the agent may link only libc. It takes four bytes at a
 * step, so that large recordings are quick to read.
 */
static uint32_t crc_table[4][256];

static void fill_crc_table(void)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int slice = 0; slice < 4; slice++) {
            for (int bit = 0; bit < 8; bit++)
                crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
            crc_table[slice][byte] = crc;
        }
    }
}

static uint32_t crc_of(struct span bytes)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_crc_table);
    uint32_t crc = UINT32_MAX;
    struct cursor c = cursor_over(bytes);
    while (c.left >= 4) {
        crc ^= cursor_u32(&c);
        crc = crc_table[3][crc & 0xff] ^ crc_table[2][crc >> 8 & 0xff] ^
              crc_table[1][crc >> 16 & 0xff] ^ crc_table[0][crc >> 24];
    }
    while (cursor_more(&c))
        crc = crc_table[0][(crc ^ cursor_u8(&c)) & 0xff] ^ crc >> 8;
    return ~crc;
}

enum chunk_status chunk_read(struct cursor *input, struct chunk *chunk)
{
    struct cursor c = *input;
    uint32_t crc = cursor_u32(&c);
    const uint8_t *checked = c.at;
    uint32_t size = cursor_u32(&c);
    chunk->stream = cursor_u32(&c);
    if (size > CHUNK_MAX_SIZE)
        return CHUNK_DAMAGED;
    chunk->records = cursor_bytes(&c, size);
    if (c.failed)
        return CHUNK_PARTIAL;
    if (crc_of((struct span){checked, (size_t)(c.at - checked)}) != crc)
        return CHUNK_DAMAGED;
    *input = c;
    return CHUNK_WHOLE;
}

void chunk_begin(struct buffer *out)
{
    buffer_truncate(out, 0);
    buffer_extend(out, CHUNK_HEADER_SIZE);
}

bool chunk_is_empty(const struct buffer *out)
{
    return out->size <= CHUNK_HEADER_SIZE;
}

bool chunk_seal(struct buffer *out, uint32_t stream)
{
    if (out->failed || out->size - CHUNK_HEADER_SIZE > CHUNK_MAX_SIZE)
        return false;
    uint32_t fields[] = {(uint32_t)(out->size - CHUNK_HEADER_SIZE), stream};
    memcpy(out->data + 4, fields, sizeof(fields));
    uint32_t crc = crc_of(span_from(buffer_span(out), 4));
    memcpy(out->data, &crc, sizeof(crc));
    return true;
}

bool record_read(struct cursor *records, struct record *record)
{
    if (!cursor_more(records))
        return false;
    record->kind = cursor_uleb(records);
    record->body = cursor_over(cursor_block(records));
    return !records->failed;
}

size_t record_begin(struct buffer *out, enum record_kind kind)
{
    buffer_add_uleb(out, kind);
    return out->size;
}

void record_end(struct buffer *out, size_t body_start)
{
    /* The length goes before the body, but is known only now. So append it, and move it there. */
    size_t body_size = out->size - body_start;
    buffer_add_uleb(out, body_size);
    if (out->failed)
        return;
    uint8_t length[10];
    uint8_t *body = out->data + body_start;
    size_t length_size = out->size - body_start - body_size;
    memcpy(length, body + body_size, length_size);
    memmove(body + length_size, body, body_size);
    memcpy(body, length, length_size);
}

void record_write(struct buffer *out, uint64_t kind, struct span body)
{
    buffer_add_uleb(out, kind);
    buffer_add_block(out, body);
}
