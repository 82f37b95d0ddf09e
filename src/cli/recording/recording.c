/* Reads the file and its own stream. process.c reads the streams of processes. */
#include "cli/recording/recording.h"

#include "cli/recording/fields.h"
#include "cli/support/command_line.h"
#include "cli/support/memory.h"
#include "shared/format/envelope.h"

static void read_trace(struct recording *recording, struct cursor *c)
{
    struct recorded_trace trace = {.pid = read_between(c, 1, UINT32_MAX)};
    trace.time = cursor_uleb(c);
    trace.views = read_u32(c);
    trace.command = command_text(cursor_block(c));
    trace.note = read_text(c);
    arrput(recording->traces, trace);
}

static void read_trace_piece(struct recording *recording, struct cursor *c)
{
    uint32_t id = read_between(c, 1, arrlenu(recording->traces));
    struct span bytes = cursor_block(c);
    if (c->failed)
        return;
    buffer_add_uleb(&recording->trace_pieces, id);
    buffer_add_block(&recording->trace_pieces, bytes);
}

static bool apply_own_record(struct recording *recording, struct record record)
{
    struct cursor *c = &record.body;
    if (record.kind == RECORD_START) {
        struct envelope_start start = envelope_read_start(c);
        recording->start_time = start.time;
        recording->start_unix_time = start.unix_time;
        free(recording->command);
        free(recording->host);
        recording->command = command_text(start.arguments);
        recording->host = text_from_bytes(start.host);
    } else if (record.kind == RECORD_FINISH) {
        recording->end_time = cursor_uleb(c);
        recording->ending = RECORDING_FINISHED;
    } else if (record.kind == RECORD_TRACE) {
        read_trace(recording, c);
    } else if (record.kind == RECORD_TRACE_PIECE) {
        read_trace_piece(recording, c);
    }
    return !c->failed;
}

static bool apply_process_record(struct recording *recording, uint32_t stream, struct record record)
{
    if (stream == arrlenu(recording->processes) + 1 && record.kind == RECORD_PROCESS)
        arrput(recording->processes, (struct recorded_process){0});
    return stream <= arrlenu(recording->processes) &&
           process_apply(&recording->processes[stream - 1], record);
}

static bool apply_chunk(struct recording *recording, struct chunk chunk)
{
    struct cursor records = cursor_over(chunk.records);
    for (struct record record; record_read(&records, &record);) {
        if (chunk.stream == STREAM_RECORDING
                ? !apply_own_record(recording, record)
                : !apply_process_record(recording, chunk.stream, record))
            return false;
    }
    return !records.failed;
}

void recording_settle_end_time(struct recording *recording)
{
    if (recording->end_time < recording->start_time)
        recording->end_time = recording->start_time;
    for (size_t i = 0; i < arrlenu(recording->processes); i++) {
        if (recording->end_time < recording->processes[i].last.time)
            recording->end_time = recording->processes[i].last.time;
    }
}

void recording_add_chunks(struct recording *recording, struct span chunks)
{
    struct cursor c = cursor_over(chunks);
    while (cursor_more(&c)) {
        struct chunk chunk;
        enum chunk_status status = chunk_read(&c, &chunk);
        if (status != CHUNK_WHOLE || !apply_chunk(recording, chunk)) {
            recording->ending = status == CHUNK_PARTIAL ? RECORDING_CUT : RECORDING_DAMAGED;
            break;
        }
    }
    recording_settle_end_time(recording);
}

const char *recording_parse(struct recording *recording, struct span bytes)
{
    *recording = (struct recording){.command = xstrdup(""), .host = xstrdup("")};
    struct cursor c = cursor_at(bytes, RECORDING_MAGIC_SIZE);
    uint32_t version = cursor_u32(&c);
    if (bytes.size == 0)
        return "is empty. Make a recording with `corscope record`";
    if (!span_starts_with(bytes, RECORDING_MAGIC) || c.failed || version == 0)
        return "is not a corscope recording or a .nettrace. Make one with `corscope record`";
    if (version > RECORDING_VERSION)
        return "was made by a newer corscope. Upgrade to open it";

    recording_add_chunks(recording, cursor_rest(&c));
    return NULL;
}

void recording_free(struct recording *recording)
{
    for (size_t i = 0; i < arrlenu(recording->processes); i++)
        process_free(&recording->processes[i]);
    arrfree(recording->processes);
    for (size_t i = 0; i < arrlenu(recording->traces); i++) {
        free(recording->traces[i].command);
        free(recording->traces[i].note);
    }
    arrfree(recording->traces);
    buffer_free(&recording->trace_pieces);
    arrfree(recording->gaps);
    free(recording->command);
    free(recording->host);
}

uint64_t recording_length(const struct recording *recording, const struct time_filter *times)
{
    uint64_t length =
        time_filter_length(times, 0, recording_elapsed(recording, recording->end_time));
    for (size_t i = 0; i < arrlenu(recording->gaps); i++)
        length -= time_filter_length(times, recording->gaps[i].from, recording->gaps[i].to);
    return length;
}
