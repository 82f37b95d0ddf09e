#include "shared/rotation/part_file.h"

#include "shared/base/clock.h"
#include "shared/format/envelope.h"
#include "shared/format/record_decoder.h"
#include "shared/format/record_encoder.h"

#include <errno.h>

enum { ONLY_STREAM = 1 };

static bool is_intact(const struct part_file *file)
{
    struct file_identity now;
    return file_identify(file->fd, &now) == 0 && now.device == file->identity.device &&
           now.inode == file->identity.inode;
}

static void release(struct part_file *file)
{
    if (is_intact(file))
        file_close(file->fd);
    *file = (struct part_file){0};
}

static int append(struct part_file *file, const struct buffer *bytes)
{
    if (bytes->failed || !is_intact(file))
        return bytes->failed ? -ENOMEM : -EBADF;
    int error = file_write_at(file->fd, file->size, buffer_span(bytes));
    if (!error)
        file->size += bytes->size;
    return error;
}

static int begin(const struct series *series, struct part_file *file, struct record record)
{
    struct process_record process;
    record_read_fields(record, &process);
    uint32_t pid = process.pid;
    struct envelope_start start = {
        .time = process.clocks.time, .arguments = process.arguments, .is_bare = series->is_bare};
    /* A process in another time namespace has a different clock, so ignore an unlikely delay. */
    uint64_t delay = now_ns() - start.time;
    start.unix_time = clock_ns(CLOCK_REALTIME) - (delay < 60 * NS_PER_S ? delay : 0);

    struct buffer path = {0};
    int fd = series->folder.path ? folder_create_file(&series->folder, start.unix_time, pid, &path)
                                 : file_create_in_memory("corscope-part");
    struct file_identity identity = {0};
    int error = fd < 0 ? fd : file_identify(fd, &identity);
    if (fd >= 0 && !error) {
        struct buffer header = {0};
        envelope_add_start(&header, start);
        *file = (struct part_file){fd, identity, 0, start.time};
        error = append(file, &header);
        buffer_free(&header);
    }
    if (fd >= 0 && error) {
        file_close(fd);
        file_remove(buffer_text(&path));
        *file = (struct part_file){0};
    }
    buffer_free(&path);
    return error;
}

/*
 * Closes the file with a note of why it could not be written, since an agent has nowhere else to
 * report that. The write that failed has usually left room for a short note.
 */
static void abandon(struct part_file *file, int error)
{
    struct buffer text = {0};
    struct buffer chunk = {0};
    buffer_add_format(&text, "The recording stopped here, since it could not be written: %s.",
                      strerror(-error));
    chunk_begin(&chunk);
    record_write_fields(&chunk, RECORD_NOTE, &(struct bytes_record){buffer_span(&text)});
    if (chunk_seal(&chunk, ONLY_STREAM))
        append(file, &chunk);
    if (is_intact(file))
        file_truncate(file->fd, file->size);
    release(file);
    buffer_free(&chunk);
    buffer_free(&text);
}

int part_file_finish(const struct series *series, struct part_file *file)
{
    if (!part_file_is_open(file))
        return 0;
    struct buffer finish = {0};
    envelope_add_finish(&finish, file->last_time);
    int error = append(file, &finish);
    buffer_free(&finish);
    if (series->take_finished)
        series->take_finished(series->context, file->fd);
    release(file);
    if (series->folder.path)
        folder_prune(&series->folder);
    return error;
}

int part_file_add(const struct series *series, struct part_file *file, struct buffer *chunk)
{
    struct cursor records = cursor_at(buffer_span(chunk), CHUNK_HEADER_SIZE);
    bool ends = false;
    for (struct record record; record_read(&records, &record);) {
        int error = record.kind == RECORD_PROCESS && !part_file_is_open(file)
                        ? begin(series, file, record)
                        : 0;
        if (error)
            return error;
        struct process_clocks clocks;
        if (record.kind == RECORD_PROGRESS && record_read_fields(record, &clocks))
            file->last_time = clocks.time;
        ends = record.kind == RECORD_END;
    }
    if (!part_file_is_open(file))
        return 0;
    int error = chunk_seal(chunk, ONLY_STREAM) ? append(file, chunk) : -ENOMEM;
    if (error)
        abandon(file, error);
    return error || !ends ? error : part_file_finish(series, file);
}
