#include "recording/writer.h"

#include "base/clock.h"

#include <errno.h>

static void write_chunk(struct writer *writer, uint32_t stream, struct buffer *chunk)
{
    if (writer->error)
        return;
    if (!chunk_seal(chunk, stream))
        writer->error = -ENOMEM;
    else if (fwrite(chunk->data, chunk->size, 1, writer->stream) != 1 ||
             fflush(writer->stream) != 0)
        writer->error = -errno;
    writer->size += chunk->size;
}

void writer_start(struct writer *writer, FILE *stream, struct span arguments)
{
    *writer = (struct writer){.stream = stream};
    const uint32_t version = RECORDING_VERSION;
    fwrite(RECORDING_MAGIC, RECORDING_MAGIC_SIZE, 1, stream);
    fwrite(&version, sizeof(version), 1, stream);

    struct buffer chunk = {0};
    chunk_begin(&chunk);
    size_t record = record_begin(&chunk, RECORD_START);
    buffer_add_uleb(&chunk, now_ns());
    buffer_add_uleb(&chunk, clock_ns(CLOCK_REALTIME));
    buffer_add_block(&chunk, arguments);
    record_end(&chunk, record);
    write_chunk(writer, STREAM_RECORDING, &chunk);
    buffer_free(&chunk);
}

void writer_add(struct writer *writer, uint32_t *process_stream, struct buffer *chunk)
{
    if (chunk_is_empty(chunk))
        return;
    if (!*process_stream)
        *process_stream = ++writer->process_count;
    write_chunk(writer, *process_stream, chunk);
}

void writer_finish(struct writer *writer)
{
    struct buffer chunk = {0};
    chunk_begin(&chunk);
    size_t record = record_begin(&chunk, RECORD_FINISH);
    buffer_add_uleb(&chunk, now_ns());
    record_end(&chunk, record);
    write_chunk(writer, STREAM_RECORDING, &chunk);
    buffer_free(&chunk);
}
