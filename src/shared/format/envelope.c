#include "shared/format/envelope.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

static void add_chunk(struct buffer *out, enum record_kind kind, struct buffer *body)
{
    struct buffer chunk = {0};
    chunk_begin(&chunk);
    record_write(&chunk, kind, buffer_span(body));
    out->failed |= body->failed || !chunk_seal(&chunk, STREAM_RECORDING);
    buffer_add_span(out, buffer_span(&chunk));
    buffer_free(&chunk);
    buffer_free(body);
}

void envelope_add_start(struct buffer *out, struct envelope_start start)
{
    const uint32_t version = RECORDING_VERSION;
    buffer_add(out, RECORDING_MAGIC, RECORDING_MAGIC_SIZE);
    buffer_add(out, &version, sizeof(version));

    char host[HOST_NAME_MAX + 1] = {0};
    gethostname(host, HOST_NAME_MAX);
    struct buffer body = {0};
    buffer_add_uleb(&body, start.time);
    buffer_add_uleb(&body, start.unix_time);
    buffer_add_block(&body, start.arguments);
    buffer_add_block(&body, span_of_string(host));
    buffer_add_uleb(&body, start.is_bare);
    add_chunk(out, RECORD_START, &body);
}

void envelope_add_finish(struct buffer *out, uint64_t time)
{
    struct buffer body = {0};
    buffer_add_uleb(&body, time);
    add_chunk(out, RECORD_FINISH, &body);
}

struct envelope_start envelope_read_start(struct cursor *body)
{
    struct envelope_start start = {.time = cursor_uleb(body)};
    start.unix_time = cursor_uleb(body);
    start.arguments = cursor_block(body);
    if (cursor_more(body)) {
        start.host = cursor_block(body);
        start.is_bare = cursor_uleb(body);
    }
    return start;
}

uint64_t envelope_finish_time(int fd)
{
    /* The kind, the body's size, and a number of up to ten bytes. */
    uint8_t tail[CHUNK_HEADER_SIZE + 12];
    struct stat status;
    if (fstat(fd, &status) != 0 ||
        pread(fd, tail, sizeof(tail), status.st_size - (off_t)sizeof(tail)) != sizeof(tail))
        return 0;
    for (size_t offset = 0; offset < sizeof(tail) - CHUNK_HEADER_SIZE; offset++) {
        struct cursor c = cursor_at((struct span){tail, sizeof(tail)}, offset);
        struct chunk chunk;
        struct record record;
        if (chunk_read(&c, &chunk) != CHUNK_WHOLE || chunk.stream != STREAM_RECORDING)
            continue;
        c = cursor_over(chunk.records);
        if (record_read(&c, &record) && record.kind == RECORD_FINISH)
            return cursor_uleb(&record.body);
    }
    return 0;
}
