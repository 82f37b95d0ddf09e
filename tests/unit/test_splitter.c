/*
 * Records on their whole way: from the encoder, through a splitter, to the reader and the merger.
 */
#include "cli/input/merger.h"
#include "shared/base/clock.h"
#include "shared/format/envelope.h"
#include "shared/rotation/splitter.h"
#include "unit.h"

/* Definitions say what they are: thread N has tid N, node N has offset N, and name N is "N". */
enum { DEFINED = 40, ONLY_STREAM = 1 };

/* The parts' clock is this far behind that of the recording that they are merged into. */
enum { SHIFT = 12345 };

struct pipeline {
    struct buffer written; /* what has not been through the splitter yet */
    struct definition_table definitions;
    struct splitter splitter;
    struct buffer part;
    struct merger merger;
    struct recording whole;
    size_t kinds_seen[RECORD_KIND_LIMIT + 1]; /* in the splitter's output; unknown ones last */
};

static void split(struct pipeline *p)
{
    splitter_pass(&p->splitter, buffer_span(&p->written), &p->part);
    buffer_truncate(&p->written, 0);
}

static void begin_part(struct pipeline *p)
{
    chunk_begin(&p->part);
    record_write_fields(&p->written, RECORD_PROCESS, &(struct process_record){.pid = 1});
}

static struct recording end_part(struct pipeline *p, enum end_reason reason)
{
    record_write_fields(&p->written, RECORD_END, &(struct number_record){reason});
    split(p);
    struct cursor records = cursor_at(buffer_span(&p->part), CHUNK_HEADER_SIZE);
    for (struct record record; record_read(&records, &record);)
        p->kinds_seen[record_schema_of(record.kind) ? record.kind : RECORD_KIND_LIMIT]++;

    struct buffer file = {0};
    struct recording part;
    envelope_add_start(&file, (struct envelope_start){.unix_time = SHIFT});
    assert_true(chunk_seal(&p->part, ONLY_STREAM));
    buffer_add_span(&file, buffer_span(&p->part));
    envelope_add_finish(&file, 0);
    assert_null(recording_parse(&part, buffer_span(&file)));
    assert_int_equal(part.ending, RECORDING_FINISHED);
    buffer_free(&file);
    return part;
}

static void merge_part(struct pipeline *p, enum end_reason reason)
{
    struct recording part = end_part(p, reason);
    merger_add(&p->merger, &part);
}

/* Label set N has route N. Two sets in three have a trace as well. */
static struct trace_ids trace_of(uint32_t set)
{
    if (set % 3 == 0)
        return (struct trace_ids){0};
    return (struct trace_ids){hash_u64(set), ~hash_u64(set), set, set % 3 == 1 ? 0 : UINT64_MAX};
}

static void start(struct pipeline *p, uint64_t key)
{
    *p = (struct pipeline){.merger.whole = &p->whole};
    splitter_init(&p->splitter, &p->definitions, key);
    begin_part(p);
    struct buffer *out = &p->written;
    record_write_fields(out, RECORD_CPU_RATE, &(struct rate_record){100, 1});
    record_write_fields(out, RECORD_WALL_RATE, &(struct rate_record){100, 1});
    for (uint32_t id = 1; id <= DEFINED; id++) {
        char *name = xformat("%u", id);
        record_write_fields(out, RECORD_NAME, &(struct id_bytes_record){id, span_of_string(name)});
        record_write_fields(out, RECORD_THREAD, &(struct thread_record){.id = id, .tid = id});
        record_write_fields(out, RECORD_CODE, &(struct code_record){.id = id, .address = id});
        record_write_list(out, RECORD_STACKS, NULL,
                          &(struct node_entry){(uint32_t)random_below(id), id, id}, 1);
        free(name);
    }
    for (uint32_t id = 1; id <= DEFINED; id++)
        record_write_fields(out, RECORD_LABEL_SET, &(struct recorded_labels){id, id, trace_of(id)});
}

static void finish(struct pipeline *p)
{
    merger_free(&p->merger);
    recording_free(&p->whole);
    splitter_free(&p->splitter);
    definition_table_free(&p->definitions);
    buffer_free(&p->written);
    buffer_free(&p->part);
}

static uint32_t name_number(const struct recorded_process *process, uint32_t id)
{
    return (uint32_t)strtoul(events_name(&process->events, id), NULL, 10);
}

/* An id_mapper from the ids that were read back to those that were written. */
static uint32_t written_id(void *context, enum definition_kind kind, uint32_t id)
{
    const struct recorded_process *process = context;
    if (kind == DEFINITION_THREAD)
        return process->threads[id - 1].tid;
    if (kind == DEFINITION_NODE)
        return process->nodes[id - 1].offset;
    if (kind == DEFINITION_NAME)
        return name_number(process, id);
    assert_int_equal(kind, DEFINITION_LABEL_SET);
    const struct recorded_labels *labels = &process->label_sets[id - 1];
    uint32_t set = name_number(process, labels->route);
    const struct trace_ids expected = trace_of(set);
    assert_int_equal(labels->id, id);
    assert_memory_equal(&labels->ids, &expected, sizeof(expected));
    return set;
}

static uint32_t any_id(void)
{
    return 1 + (uint32_t)random_below(DEFINED);
}

static const enum record_kind labelled_kinds[] = {RECORD_CPU_SAMPLES, RECORD_WALL_SAMPLES,
                                                  RECORD_AGGREGATES, RECORD_CALLBACKS};

/* Adds a random entry to the batch, and to `expected` as it should be after the merge. */
static void add_entry(struct record_batch *batch, uint32_t labels, struct buffer *expected)
{
    size_t size = record_schema_of(batch->kind)->entry.struct_size;
    void *entry = memset(buffer_extend(expected, size), 0, size);
    uint64_t time = (1 + random_below(1000000)) * NS_PER_US;
    if (batch->kind == RECORD_AGGREGATES) {
        struct recorded_aggregate *aggregate = entry;
        aggregate->kind = AGGREGATE_CONTENTION;
        aggregate->time = time;
        aggregate->peer = any_id();
        aggregate->other = any_id();
        aggregate->count = random_below(1000);
        aggregate->labels = labels;
    } else if (batch->kind == RECORD_CALLBACKS) {
        struct recorded_callback *callback = entry;
        callback->slot = SLOT_OF(ThreadNameChanged);
        callback->time = time + 1;
        callback->arguments[0] = any_id();
        callback->arguments[1] = any_id();
        callback->labels = labels;
    } else {
        struct recorded_sample *sample = entry;
        sample->time = time;
        sample->thread = any_id();
        sample->node = any_id();
        sample->periods = any_id();
        sample->labels = labels;
    }
    record_batch_add(batch, entry);
    if (batch->kind == RECORD_AGGREGATES)
        ((struct recorded_aggregate *)entry)->time += SHIFT;
    else if (batch->kind == RECORD_CALLBACKS)
        ((struct recorded_callback *)entry)->time += SHIFT;
    else
        ((struct recorded_sample *)entry)->time += SHIFT;
}

static void assert_read_back(struct recorded_process *process, const struct buffer *expected)
{
    void *const arrays[] = {process->cpu.samples, process->wall.samples, process->events.aggregates,
                            process->events.callbacks};
    for (size_t i = 0; i < COUNT_OF(arrays); i++) {
        const struct record_layout *layout = &record_schema_of(labelled_kinds[i])->entry;
        uint8_t *array = arrays[i];
        assert_int_equal(arrlenu(array) * layout->struct_size, expected[i].size);
        for (size_t n = 0; n < arrlenu(array); n++)
            layout_map_ids(layout, array + n * layout->struct_size, written_id, process);
        assert_memory_equal(array, expected[i].data, expected[i].size);
    }
}

/* Holds no name, so a name that only a label set uses must be kept for the set's sake. */
static void sweep(struct pipeline *p)
{
    split(p);
    for (uint32_t id = 1; id <= DEFINED; id++) {
        definition_table_hold(&p->definitions, DEFINITION_THREAD, id);
        definition_table_hold(&p->definitions, DEFINITION_NODE, id);
        definition_table_hold(&p->definitions, DEFINITION_LABEL_SET, id);
    }
    definition_table_sweep(&p->definitions);
}

TEST(entries_keep_their_labels_wherever_the_stream_is_cut)
{
    for (uint64_t round = 0; round < 60; round++) {
        uint64_t labelled_in_ten = round % 11;
        struct pipeline p;
        struct record_batch batches[COUNT_OF(labelled_kinds)] = {0};
        struct buffer expected[COUNT_OF(labelled_kinds)] = {0};
        start(&p, 1);
        merger_add(&p.merger, &(struct recording){.command = xstrdup(""), .host = xstrdup("")});
        for (int record = 0; record < 50; record++) {
            size_t i = random_below(COUNT_OF(batches));
            batches[i].kind = labelled_kinds[i];
            for (uint64_t left = random_below(12); left > 0; left--)
                add_entry(&batches[i], random_below(10) < labelled_in_ten ? any_id() : 0,
                          &expected[i]);
            record_batch_write(&batches[i], &(struct samples_record){0}, &p.written);
            if (!random_below(8))
                sweep(&p);
            if (!random_below(8)) {
                merge_part(&p, END_OF_PART);
                begin_part(&p);
            }
        }
        merge_part(&p, END_PROCESS_EXIT);

        assert_int_equal(arrlenu(p.whole.processes), 1);
        assert_read_back(p.whole.processes, expected);
        assert_true(arrlenu(p.whole.processes->label_sets) <= DEFINED);
        assert_int_equal(!p.kinds_seen[RECORD_ENTRY_LABELS], !labelled_in_ten);
        assert_int_equal(!p.kinds_seen[RECORD_LABEL_SET], !labelled_in_ten);
        for (size_t i = 0; i < COUNT_OF(batches); i++) {
            record_batch_free(&batches[i]);
            buffer_free(&expected[i]);
        }
        finish(&p);
    }
}

TEST(lock_owners_heap_sites_hits_and_lines_are_renumbered)
{
    struct pipeline p;
    start(&p, 0);
    const struct span data = span_of_string("\x01\x02 not to be touched");
    struct buffer *out = &p.written;
    record_write_fields(out, RECORD_DOCUMENT, &(struct id_bytes_record){1, span_of_string("a.cs")});
    record_write_fields(out, RECORD_DOCUMENT, &(struct id_bytes_record){2, span_of_string("b.cs")});
    record_write_list(out, RECORD_LINES, &(struct id_record){33}, &(struct line_entry){0, 7, 2}, 1);
    record_write_fields(out, RECORD_LOCK_OWNER, &(struct recorded_lock_owner){30, 20, LOCK_OBJECT});
    record_write_list(out, RECORD_HEAP_SITES, NULL, (struct heap_site_entry[]){{33}, {0}, {17}}, 3);
    record_write(out, RECORD_HEAP_OBJECTS, data);
    record_write_fields(
        out, RECORD_HIT,
        &(struct hit_record){.tid = 25, .thread = 25, .node = 39, .variables = data});
    p.whole = end_part(&p, END_PROCESS_EXIT);

    struct recorded_process *process = p.whole.processes;
    assert_int_equal(arrlenu(process->threads), 3);
    assert_int_equal(process->threads[process->events.lock_owners->waiter - 1].tid, 30);
    assert_int_equal(process->threads[process->events.lock_owners->owner - 1].tid, 20);
    const uint32_t *sites = process->snapshot.sites;
    assert_int_equal(arrlenu(sites), 3);
    assert_int_equal(process->nodes[sites[0] - 1].offset, 33);
    assert_int_equal(sites[1], 0);
    assert_int_equal(process->nodes[sites[2] - 1].offset, 17);
    assert_true(span_equal(buffer_span(&process->snapshot.objects), data));
    const struct recorded_code *code = &process->code[process->nodes[sites[0] - 1].code - 1];
    assert_int_equal(arrlenu(process->documents), 1);
    assert_string_equal(process->documents[code->lines->document - 1], "b.cs");

    struct cursor watched = cursor_over(buffer_span(&process->watched));
    struct record record;
    struct hit_record hit = {0};
    assert_true(record_read(&watched, &record) && record_read_fields(record, &hit));
    assert_int_equal(hit.tid, 25);
    assert_int_equal(process->threads[hit.thread - 1].tid, 25);
    assert_int_equal(process->nodes[hit.node - 1].offset, 39);
    assert_true(span_equal(hit.variables, data));
    finish(&p);
}

TEST(an_unknown_kind_is_dropped_with_its_labels)
{
    struct pipeline p;
    start(&p, 0);
    record_write_list(&p.written, RECORD_ENTRY_LABELS, NULL, &(struct id_record){5}, 1);
    record_write(&p.written, 99, span_of_string("\x05"));
    record_write(&p.written, 1000, span_of_string("\x05"));
    record_write_list(&p.written, RECORD_ENTRY_LABELS, NULL, &(struct id_record){5}, 1);
    record_write(&p.written, 99, span_of_string("\x05"));
    record_write_list(&p.written, RECORD_SUSPENSIONS, NULL,
                      &(struct recorded_suspension){.start = 9}, 1);
    p.whole = end_part(&p, END_PROCESS_EXIT);
    assert_int_equal(p.kinds_seen[RECORD_KIND_LIMIT], 0);
    assert_int_equal(p.whole.processes->events.suspensions->start, 9);
    assert_int_equal(p.whole.processes->events.suspensions->labels, 0);
    finish(&p);
}

TEST(what_needs_a_swept_definition_is_left_out_and_its_samples_count_as_lost)
{
    struct pipeline p;
    start(&p, 0);
    split(&p);
    definition_table_sweep(&p.definitions);
    definition_table_hold(&p.definitions, DEFINITION_THREAD, 2);
    definition_table_hold(&p.definitions, DEFINITION_NODE, 3);
    definition_table_sweep(&p.definitions);
    struct record_batch batch = {.kind = RECORD_CPU_SAMPLES};
    record_batch_add(&batch,
                     &(struct recorded_sample){.time = 5000, .thread = 1, .node = 3, .periods = 4});
    record_batch_add(&batch,
                     &(struct recorded_sample){.time = 7000, .thread = 2, .node = 3, .periods = 1});
    record_batch_write(&batch, &(struct samples_record){10}, &p.written);
    record_write_fields(&p.written, RECORD_LOCK_OWNER,
                        &(struct recorded_lock_owner){2, 1, LOCK_MONITOR});
    p.whole = end_part(&p, END_PROCESS_EXIT);

    const struct recorded_process *process = p.whole.processes;
    assert_int_equal(process->cpu.periods_lost, 14);
    assert_int_equal(arrlenu(process->cpu.samples), 1);
    assert_int_equal(process->cpu.samples->time, 7000);
    assert_null(process->events.lock_owners);
    record_batch_free(&batch);
    finish(&p);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(entries_keep_their_labels_wherever_the_stream_is_cut),
        cmocka_unit_test(lock_owners_heap_sites_hits_and_lines_are_renumbered),
        cmocka_unit_test(an_unknown_kind_is_dropped_with_its_labels),
        cmocka_unit_test(what_needs_a_swept_definition_is_left_out_and_its_samples_count_as_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
