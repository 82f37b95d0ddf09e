#include "cli/eventpipe/source.h"

#include "cli/recording/annotator.h"
#include "cli/recording/gcdump.h"
#include "cli/support/file.h"
#include "cli/support/memory.h"
#include "cli/support/message.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { PIECE_SIZE = 128 << 10 };

static bool cannot_read(const struct source *source, int error)
{
    say("cannot read %s: %s. Give the file that `corscope record` saved, or a .nettrace.",
        source->path, strerror(-error));
    return false;
}

static void ignore(void *context, const struct trace_event *event)
{
    (void)context, (void)event;
}

static const char *read_nettrace_header(struct source *source)
{
    struct intern_table interned = {0};
    struct nettrace trace = {.interned = &interned, .take = ignore};
    nettrace_feed(&trace, buffer_span(&source->start));
    nettrace_free(&trace);
    intern_table_free(&interned);
    source->recording->is_nettrace = true;
    source->recording->start_time = source->recording->end_time = trace.header.start_time;
    source->recording->start_unix_time = trace.header.start_unix_time;
    if (trace.state == NETTRACE_TOO_NEW)
        return "is a .nettrace of a version after 6. Upgrade corscope to open it";
    if (!trace.header.format.version)
        return "is a .nettrace whose header is cut or damaged, so none of it can be read. Make the "
               "trace again";
    return NULL;
}

bool source_open(struct source *source, const char *path, struct recording *recording)
{
    recording_parse(recording, (struct span){0});
    *source = (struct source){path, recording, open(path, O_RDONLY | O_CLOEXEC), {0}, false};
    int error = source->fd < 0 ? -errno : file_read_from(source->fd, PIECE_SIZE, &source->start);
    if (error)
        return cannot_read(source, error);
    struct span start = buffer_span(&source->start);
    const char *fault = NULL;
    if (span_starts_with(start, NETTRACE_MAGIC)) {
        fault = read_nettrace_header(source);
    } else if (gcdump_is(start)) {
        error = file_read_from(source->fd, SIZE_MAX, &source->start);
        recording_free(recording);
        fault = gcdump_import(recording, buffer_span(&source->start));
        source_close(source);
    } else if (span_starts_with(start, RECORDING_MAGIC) || !(fault = foreign_format(start, path))) {
        if (span_starts_with(start, RECORDING_MAGIC))
            error = file_read_from(source->fd, SIZE_MAX, &source->start);
        recording_free(recording);
        annotate_bare_file(&source->start);
        fault = recording_parse(recording, buffer_span(&source->start));
        source_close(source);
    }
    if (fault && !error)
        say("%s %s.", path, fault);
    return error ? cannot_read(source, error) : !fault;
}

bool source_has_traces(const struct source *source)
{
    return source->fd >= 0 || source->recording->traces;
}

static bool replay_nettrace(struct source *source, struct trace_merger *merger)
{
    if (source->was_read && lseek(source->fd, (off_t)source->start.size, SEEK_SET) < 0) {
        say("%s has to be read twice for this, and is a pipe. Save it to a file first.",
            source->path);
        return false;
    }
    source->was_read = true;
    struct trace_merger_stream *stream = trace_merger_open(merger, 0);
    struct buffer piece = {0};
    int error;
    trace_merger_add(stream, buffer_span(&source->start));
    do {
        buffer_truncate(&piece, 0);
        error = file_read_from(source->fd, PIECE_SIZE, &piece);
        trace_merger_add(stream, buffer_span(&piece));
    } while (piece.size && !error && stream->trace.state == NETTRACE_OPEN);
    trace_merger_close(stream);
    buffer_free(&piece);

    struct recording *recording = source->recording;
    recording->end_time = stream->trace.latest_time;
    recording->ending = stream->trace.state == NETTRACE_FINISHED ? RECORDING_FINISHED
                        : stream->trace.state == NETTRACE_OPEN   ? RECORDING_CUT
                                                                 : RECORDING_DAMAGED;
    return !error || cannot_read(source, error);
}

bool source_replay(struct source *source, struct trace_merger *merger)
{
    if (source->fd >= 0)
        return replay_nettrace(source, merger);
    const struct recording *recording = source->recording;
    if (!arrlenu(recording->traces))
        return true;
    for (size_t i = 0; i < arrlenu(recording->traces); i++) {
        /* A trace has no events before its start, so it need not delay the others until then. */
        trace_merger_open(merger, recording->traces[i].pid)->trace.sorted_until =
            recording->traces[i].time;
    }
    for (struct cursor c = cursor_over(buffer_span(&recording->trace_pieces)); cursor_more(&c);) {
        struct trace_merger_stream *stream = merger->streams[cursor_uleb(&c) - 1];
        trace_merger_add(stream, cursor_block(&c));
    }
    for (size_t i = 0; i < arrlenu(merger->streams); i++)
        trace_merger_close(merger->streams[i]);
    return true;
}

bool source_find_end(struct source *source)
{
    struct trace_merger merger = {.take = ignore};
    bool was_read =
        !source->recording->is_nettrace || source->was_read || source_replay(source, &merger);
    trace_merger_free(&merger);
    return was_read;
}

void source_close(struct source *source)
{
    if (source->fd >= 0)
        close(source->fd);
    source->fd = -1;
    buffer_free(&source->start);
}
