#include "shared/format/envelope.h"

#include "shared/format/record_decoder.h"
#include "shared/format/record_encoder.h"
#include "shared/platform/files.h"
#include "shared/platform/os_process.h"

static void add_chunk(struct buffer *out, enum record_kind kind, const void *fields)
{
    struct buffer chunk = {0};
    chunk_begin(&chunk);
    record_write_fields(&chunk, kind, fields);
    out->failed |= !chunk_seal(&chunk, STREAM_RECORDING);
    buffer_add_span(out, buffer_span(&chunk));
    buffer_free(&chunk);
}

void envelope_add_start(struct buffer *out, struct envelope_start start)
{
    const uint32_t version = RECORDING_VERSION;
    buffer_add(out, RECORDING_MAGIC, RECORDING_MAGIC_SIZE);
    buffer_add(out, &version, sizeof(version));

    char host[64];
    start.host = os_process_host_name(host, sizeof(host));
    add_chunk(out, RECORD_START, &start);
}

void envelope_add_finish(struct buffer *out, uint64_t time)
{
    add_chunk(out, RECORD_FINISH, &(struct number_record){time});
}

uint64_t envelope_finish_time(int fd)
{
    /* The last chunk holds the kind, the body's size, and a number of up to ten bytes. */
    uint8_t tail[CHUNK_HEADER_SIZE + 12];
    if (!file_read_tail(fd, tail, sizeof(tail)))
        return 0;
    for (size_t offset = 0; offset < sizeof(tail) - CHUNK_HEADER_SIZE; offset++) {
        struct cursor c = cursor_at((struct span){tail, sizeof(tail)}, offset);
        struct chunk chunk;
        struct record record;
        if (chunk_read(&c, &chunk) != CHUNK_WHOLE || chunk.stream != STREAM_RECORDING)
            continue;
        c = cursor_over(chunk.records);
        struct number_record time;
        if (record_read(&c, &record) && record.kind == RECORD_FINISH)
            return record_read_fields(record, &time) ? time.value : 0;
    }
    return 0;
}
