/* Reads the file and its own stream. process.c reads the streams of processes. */
#include "cli/recording/recording.h"

#include "cli/support/command_line.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"

static void take_start(struct recording *recording, const struct envelope_start *start)
{
    recording->start_time = start->time;
    recording->start_unix_time = start->unix_time;
    free(recording->command);
    free(recording->host);
    recording->command = command_text(start->arguments);
    recording->host = text_from_bytes(start->host);
}

static void take_trace(struct recording *recording, const struct trace_record *fields)
{
    struct recorded_trace trace = {.pid = fields->pid,
                                   .views = fields->views,
                                   .time = fields->time,
                                   .command = command_text(fields->arguments),
                                   .note = text_from_bytes(fields->note)};
    arrput(recording->traces, trace);
}

static bool take_trace_piece(struct recording *recording, const struct id_bytes_record *piece)
{
    if (piece->id > arrlenu(recording->traces))
        return false;
    buffer_add_uleb(&recording->trace_pieces, piece->id);
    buffer_add_block(&recording->trace_pieces, piece->bytes);
    return true;
}

static bool apply_own_record(struct recording *recording, struct record record)
{
    static const size_t no_definitions[DEFINITION_KINDS];
    struct record_decoder decoder = {.id_counts = no_definitions};
    union record_fields head;
    memset(&head, 0, sizeof(head));
    bool is_sound = record_decode_head(&decoder, record, &head);
    switch (record.kind) {
    case RECORD_START:
        take_start(recording, &head.start);
        return is_sound;
    case RECORD_FINISH:
        recording->end_time = head.number.value;
        recording->ending = RECORDING_FINISHED;
        return is_sound;
    case RECORD_TRACE:
        take_trace(recording, &head.trace);
        return is_sound;
    case RECORD_TRACE_PIECE:
        return is_sound && take_trace_piece(recording, &head.id_bytes);
    default:
        return true;
    }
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
