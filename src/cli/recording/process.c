/*
 * Reads the records of one process. The decoder checks every id against the definitions that have
 * been read so far, so that later code can index with ids and need not check them.
 */
#include "cli/recording/definitions.h"
#include "cli/recording/event_lists.h"
#include "cli/support/command_line.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"

static void take_identity(struct recorded_process *process, const struct process_record *head)
{
    process->pid = head->pid;
    process->first = process->last = head->clocks;
    process->command = command_text(head->arguments);
    process->executable = text_from_bytes(head->executable);
    process->runtime_version = text_from_bytes(head->runtime_version);
}

static void take_collector(struct recorded_events *events, const struct collector_record *head)
{
    struct recorded_collector collector = {text_from_bytes(head->name), head->value,
                                           head->attached};
    arrput(events->collectors, collector);
}

static struct sample_series *series_of(struct recorded_process *process, uint64_t kind)
{
    return kind == RECORD_CPU_RATE || kind == RECORD_CPU_SAMPLES ? &process->cpu : &process->wall;
}

/* Takes what a record says about the process as a whole. */
static void apply_facts(struct recorded_process *process, uint64_t kind,
                        const union record_fields *head, struct record_decoder *decoder)
{
    switch (kind) {
    case RECORD_PROGRESS:
        process->last = head->clocks;
        break;
    case RECORD_NOTE:
        arrput(process->notes, text_from_bytes(head->bytes.bytes));
        break;
    case RECORD_END:
        process->ended = true;
        process->exited = head->number.value == END_PROCESS_EXIT;
        process->goes_on = head->number.value == END_OF_PART;
        break;
    case RECORD_PART:
        process->series_key = head->part.series_key;
        process->part = head->part.number;
        break;
    case RECORD_CPU_RATE:
    case RECORD_WALL_RATE:
        series_of(process, kind)->hz_asked = head->rate.hz_asked;
        series_of(process, kind)->period = head->rate.period;
        break;
    case RECORD_CPU_SAMPLES:
    case RECORD_WALL_SAMPLES:
        /* Samples have no weight until a rate has given their period. */
        if (series_of(process, kind)->period)
            series_of(process, kind)->periods_lost += head->samples.periods_lost;
        else
            cursor_fail(&decoder->body);
        break;
    case RECORD_HEAP_SUMMARY:
        for (size_t i = 0; i < COUNT_OF(process->heap.collections); i++)
            process->heap.collections[i] += head->heap_summary.collections[i];
        process->heap.paused += head->heap_summary.paused;
        process->heap.bytes = head->heap_summary.bytes;
        break;
    case RECORD_COLLECTOR:
        take_collector(&process->events, &head->collector);
        break;
    case RECORD_ASYNC_FACTS:
        process->async_facts |= head->number.value;
        break;
    case RECORD_EVENTS_LOST:
        process->events.lost += head->number.value;
        break;
    default:
        break;
    }
}

bool process_apply(struct recorded_process *process, struct record record)
{
    /* RECORD_PROCESS comes first, and only once. */
    if ((record.kind == RECORD_PROCESS) != (process->command == NULL))
        return false;
    size_t id_counts[DEFINITION_KINDS];
    definitions_count(process, id_counts);
    struct record_decoder decoder = {.stream = &process->stream, .id_counts = id_counts};
    union record_fields head;
    bool has_head = record_decode_head(&decoder, record, &head);

    if (record.kind == RECORD_PROCESS) {
        /* Reports print these texts even if the record is malformed, so they must not be NULL. */
        take_identity(process, &head.process);
    } else if (record.kind == RECORD_PROBES || record.kind == RECORD_HIT ||
               record.kind == RECORD_LATENCIES) {
        /* `watch` checks these as it prints them, and goes on after one that is malformed. */
        record_write(&process->watched, record.kind, cursor_rest(&record.body));
        return true;
    } else if (has_head) {
        apply_facts(process, record.kind, &head, &decoder);
        definitions_apply(process, record.kind, &head, &decoder);
        event_lists_apply(process, record.kind, &head, &decoder);
        snapshot_apply(&process->snapshot, record.kind, &head, &decoder);
    }
    return !decoder.body.failed;
}

void process_free(struct recorded_process *process)
{
    definitions_free(process);
    event_lists_free(process);
    snapshot_free(&process->snapshot);
    stream_state_free(&process->stream);
    buffer_free(&process->watched);
    for (size_t i = 0; i < arrlenu(process->events.collectors); i++)
        free(process->events.collectors[i].name);
    arrfree(process->events.collectors);
    free_strings(process->notes);
    free(process->command);
    free(process->executable);
    free(process->runtime_version);
}
