#include "cli/target/writer.h"

#include "cli/support/memory.h"
#include "shared/base/clock.h"
#include "shared/format/envelope.h"
#include "shared/format/record_encoder.h"

#include <errno.h>

static void write_bytes(struct writer *writer, const struct buffer *bytes)
{
    if (writer->error)
        return;
    if (bytes->failed)
        writer->error = -ENOMEM;
    else if (fwrite(bytes->data, bytes->size, 1, writer->stream) != 1 ||
             fflush(writer->stream) != 0)
        writer->error = -errno;
    writer->size += bytes->size;
}

static void write_chunk(struct writer *writer, uint32_t stream, struct buffer *chunk)
{
    chunk->failed |= !chunk_seal(chunk, stream);
    write_bytes(writer, chunk);
}

static void write_to_part(struct writer *writer, uint32_t stream, struct buffer *chunk)
{
    struct part_file *file = idmap_get_pointer(&writer->part_files, stream);
    if (writer->error)
        return;
    if (!file)
        must(idmap_put_pointer(&writer->part_files, stream, file = xcalloc(1, sizeof(*file))));
    writer->error = part_file_add(writer->series, file, chunk);
    writer->size += chunk->size;
    if (!part_file_is_open(file))
        free(idmap_remove_pointer(&writer->part_files, stream));
}

static bool finish_part(void *file, void *context)
{
    struct writer *writer = context;
    int error = part_file_finish(writer->series, file);
    writer->error = writer->error ? writer->error : error;
    free(file);
    return true;
}

void writer_end_stream(struct writer *writer, uint32_t stream)
{
    struct part_file *file = idmap_remove_pointer(&writer->part_files, stream);
    if (file)
        finish_part(file, writer);
}

static void write_own_record(struct writer *writer, enum record_kind kind, const void *fields)
{
    struct buffer chunk = {0};
    chunk_begin(&chunk);
    record_write_fields(&chunk, kind, fields);
    write_chunk(writer, STREAM_RECORDING, &chunk);
    buffer_free(&chunk);
}

void writer_start(struct writer *writer, FILE *stream, struct span arguments)
{
    *writer = (struct writer){.stream = stream};
    struct buffer start = {0};
    envelope_add_start(&start, (struct envelope_start){.time = now_ns(),
                                                       .unix_time = clock_ns(CLOCK_REALTIME),
                                                       .arguments = arguments});
    write_bytes(writer, &start);
    buffer_free(&start);
}

void writer_add(struct writer *writer, uint32_t *process_stream, struct buffer *chunk)
{
    if (chunk_is_empty(chunk))
        return;
    if (!*process_stream)
        *process_stream = ++writer->process_count;
    (writer->series ? write_to_part : write_chunk)(writer, *process_stream, chunk);
}

uint32_t writer_begin_trace(struct writer *writer, uint32_t pid, unsigned views,
                            struct span arguments, const char *note)
{
    write_own_record(writer, RECORD_TRACE,
                     &(struct trace_record){pid, views, now_ns(), arguments, span_of_string(note)});
    return ++writer->trace_count;
}

void writer_add_to_trace(struct writer *writer, uint32_t trace, struct span bytes)
{
    write_own_record(writer, RECORD_TRACE_PIECE, &(struct id_bytes_record){trace, bytes});
}

void writer_finish(struct writer *writer)
{
    if (writer->series) {
        idmap_sweep(&writer->part_files, finish_part, writer);
        idmap_free(&writer->part_files);
        return;
    }
    struct buffer finish = {0};
    envelope_add_finish(&finish, now_ns());
    write_bytes(writer, &finish);
    buffer_free(&finish);
}
