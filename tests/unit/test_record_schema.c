/* The table of records, against the documentation, against old recordings, and against itself. */
#include "shared/base/clock.h"
#include "shared/format/record_decoder.h"
#include "shared/format/record_encoder.h"
#include "unit.h"

enum { MOST_ENTRIES = 20, DEFINED = 300 };

/* For each number in the first column of the tables with this heading, the rest of its row. */
static struct idmap documented_rows(struct buffer *page, const char *heading)
{
    struct idmap rows = {0};
    bool is_wanted = false;
    char *rest = (char *)page->data;
    for (char *line; (line = strsep(&rest, "\n"));) {
        is_wanted = *line == '|' && (is_wanted || span_starts_with(span_of_string(line), heading));
        for (char *at = line; is_wanted && (at == line || *at == ',');) {
            uint64_t number = strtoull(at + 1, &at, 10);
            assert_false(number && idmap_get(&rows, number));
            if (number)
                must(idmap_put_pointer(&rows, number, strchr(at, '|')));
        }
    }
    return rows;
}

TEST(the_table_and_the_documentation_list_the_same_kinds)
{
    struct buffer page = read_fixture(TEST_DATA "/../../docs/recording-format.md");
    struct idmap rows = documented_rows(&page, "| Kind |");
    size_t known = 0;
    for (uint64_t kind = 1; kind < RECORD_KIND_LIMIT; kind++) {
        const struct record_schema *schema = record_schema_of(kind);
        if (!schema != !idmap_get(&rows, kind))
            fail_msg("kind %d is only in the %s", (int)kind, schema ? "table" : "documentation");
        known += schema != NULL;
    }
    assert_int_equal(rows.count, known);
    idmap_free(&rows);
    buffer_free(&page);
}

TEST(the_table_and_the_documentation_give_aggregates_the_same_units)
{
    static const char *const cells[] = {[AGGREGATE_UNIT_NONE] = "| |",
                                        [AGGREGATE_UNIT_NS] = "| ns |",
                                        [AGGREGATE_UNIT_BYTES] = "| bytes |"};
    struct buffer page = read_fixture(TEST_DATA "/../../docs/recording-format.md");
    struct idmap rows = documented_rows(&page, "| Aggregate kind | Event | Unit |");
    uint64_t end = AGGREGATE_KINDS_END;
    while (aggregate_unit(end) != AGGREGATE_UNIT_UNKNOWN)
        end++;
    assert_int_equal(rows.count, end - 1);
    for (uint64_t kind = 1; kind < end; kind++) {
        const char *row = idmap_get_pointer(&rows, kind);
        const char *cell = cells[aggregate_unit(kind)];
        if (!row || !cell || !span_starts_with(span_of_string(strchr(row + 1, '|')), cell))
            fail_msg("they disagree about aggregate kind %d", (int)kind);
    }
    idmap_free(&rows);
    buffer_free(&page);
}

static bool is_span(const struct record_field *field)
{
    return field->type == STORED_BYTES || field->type == STORED_REST;
}

static void check_layout(const struct record_layout *layout, const struct record_field *subject)
{
    assert_true(layout->struct_size <= sizeof(union record_fields));
    for (size_t i = 0; i < layout->count; i++) {
        const struct record_field *field = &layout->fields[i];
        if (is_span(field))
            assert_int_equal(field->size, sizeof(struct span));
        else if (field->type != STORED_ARGUMENTS)
            assert_true(field->size == 1 || field->size == 4 || field->size == 8);
        /* The definition table keeps these records, and writes them outside their stream. */
        if (subject && field->type == STORED_ID)
            assert_true(field->refers_to < subject->refers_to);
        if (subject)
            assert_true(field->type != STORED_TIME_STEP_US && field->type != STORED_TIME_STEP_NS &&
                        field->type != STORED_LABELS);
    }
}

TEST(every_row_keeps_the_rules_that_the_generic_code_relies_on)
{
    for (uint64_t kind = 0; kind < RECORD_KIND_LIMIT; kind++) {
        const struct record_schema *schema = record_schema_of(kind);
        if (!schema)
            continue;
        check_layout(&schema->head, record_schema_subject(schema));
        check_layout(&schema->entry, record_schema_subject(schema));
        if (schema->is_for_every_part)
            assert_false(layout_depends_on_stream(&schema->head) ||
                         layout_depends_on_stream(&schema->entry));
    }
}

/* Returns how many records it compared. */
static size_t encode_again(struct span file, uint32_t stream)
{
    struct stream_state state = {0};
    struct record_batch batches[RECORD_KIND_LIMIT] = {0};
    size_t count = 0;
    struct cursor chunks = cursor_at(file, RECORDING_HEADER_SIZE);
    for (struct chunk chunk; chunk_read(&chunks, &chunk) == CHUNK_WHOLE;) {
        struct cursor records = cursor_over(chunk.records);
        struct buffer out = {0};
        for (struct record record; chunk.stream == stream && record_read(&records, &record);
             count++) {
            struct record_decoder decoder = {.stream = &state};
            union record_fields head, entry;
            assert_true(record_decode_head(&decoder, record, &head));
            batches[record.kind].kind = (enum record_kind)record.kind;
            while (record_decode_entry(&decoder, &entry))
                record_batch_add(&batches[record.kind], &entry);
            record_batch_write(&batches[record.kind], &head, &out);
        }
        assert_true(chunk.stream != stream || span_equal(buffer_span(&out), chunk.records));
        buffer_free(&out);
    }
    for (size_t kind = 0; kind < RECORD_KIND_LIMIT; kind++)
        record_batch_free(&batches[kind]);
    stream_state_free(&state);
    return count;
}

TEST(old_recordings_decode_and_encode_to_the_same_bytes)
{
    static const char *const paths[] = {TEST_DATA "/version-1.corscope",
                                        TEST_DATA "/version-1-events.corscope",
                                        TEST_DATA "/version-1-memory.corscope"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        struct buffer file = read_fixture(paths[i]);
        assert_true(encode_again(buffer_span(&file), 1) > 20);
        buffer_free(&file);
    }
}

static uint64_t random_number(void)
{
    return random_below(UINT64_MAX) >> random_below(64);
}

/* Every value is in range for a stream that has DEFINED of each kind of definition. */
static void fill(const struct record_layout *layout, union record_fields *fields)
{
    memset(fields, 0, sizeof(*fields));
    for (size_t i = 0; i < layout->count; i++) {
        const struct record_field *field = &layout->fields[i];
        uint64_t value = random_number();
        if (is_span(field)) {
            struct span text = span_from(span_of_string("some text"), random_below(10));
            memcpy((uint8_t *)fields + field->offset, &text, sizeof(text));
            continue;
        }
        if (field->type == STORED_NUMBER)
            value = value < field->lowest || value > field->highest ? field->highest : value;
        else if (field->type == STORED_FLAG)
            value %= 2;
        else if (field->type == STORED_TIME_STEP_US)
            value -= value % NS_PER_US;
        else if (field->type == STORED_NEW_ID)
            value = DEFINED + 1;
        else if (field->type >= STORED_ID)
            value = random_below(2) ? field->lowest : 1 + random_below(DEFINED);
        if (field->type != STORED_ARGUMENTS)
            record_field_store(field, fields, value);
    }
}

static void assert_same(const struct record_layout *layout, const void *a, const void *b)
{
    for (size_t i = 0; i < layout->count; i++) {
        const struct record_field *field = &layout->fields[i];
        const uint8_t *members[] = {(const uint8_t *)a + field->offset,
                                    (const uint8_t *)b + field->offset};
        if (is_span(field))
            assert_true(
                span_equal(*(const struct span *)members[0], *(const struct span *)members[1]));
        else
            assert_memory_equal(members[0], members[1], field->size);
    }
}

struct example {
    enum record_kind kind;
    union record_fields head;
    union record_fields entries[MOST_ENTRIES];
    size_t count;
};

static struct example random_example(enum record_kind kind)
{
    const struct record_schema *schema = record_schema_of(kind);
    struct example example = {.kind = kind,
                              .count = schema->entry.count ? 1 + random_below(MOST_ENTRIES) : 0};
    fill(&schema->head, &example.head);
    for (size_t i = 0; i < example.count; i++)
        fill(&schema->entry, &example.entries[i]);
    return example;
}

/* Whether the decoder accepts the example once it is encoded. If so, it must be unchanged. */
static bool survives(const struct example *example)
{
    size_t counts[DEFINITION_KINDS];
    for (size_t kind = 0; kind < DEFINITION_KINDS; kind++)
        counts[kind] = DEFINED;
    struct buffer out = {0};
    struct record_batch batch = {.kind = example->kind};
    for (size_t i = 0; i < example->count; i++)
        record_batch_add(&batch, &example->entries[i]);
    record_batch_write(&batch, &example->head, &out);

    struct stream_state stream = {0};
    struct cursor records = cursor_over(buffer_span(&out));
    bool is_sound = false;
    for (struct record record; record_read(&records, &record);) {
        struct record_decoder decoder = {.stream = &stream, .id_counts = counts};
        union record_fields fields;
        if (!record_decode_head(&decoder, record, &fields))
            continue;
        assert_same(&decoder.schema->head, &fields, &example->head);
        size_t count = 0;
        for (; record_decode_entry(&decoder, &fields); count++)
            assert_same(&decoder.schema->entry, &fields, &example->entries[count]);
        is_sound = !decoder.body.failed;
        assert_true(!is_sound || count == example->count);
    }
    stream_state_free(&stream);
    record_batch_free(&batch);
    buffer_free(&out);
    return is_sound;
}

static bool is_plain_kind(uint64_t kind)
{
    return record_schema_of(kind) && kind != RECORD_ENTRY_LABELS;
}

TEST(any_record_survives_a_round_trip)
{
    for (int round = 0; round < 100; round++) {
        for (enum record_kind kind = 0; kind < RECORD_KIND_LIMIT; kind++) {
            if (!is_plain_kind(kind))
                continue;
            struct example example = random_example(kind);
            assert_true(survives(&example));
        }
    }
}

/* Returns how many values it tried. */
static size_t spoil_each_field(struct example *example, const struct record_layout *layout,
                               void *fields)
{
    size_t tried = 0;
    for (size_t i = 0; i < layout->count; i++) {
        const struct record_field *field = &layout->fields[i];
        uint64_t *values = NULL;
        if (field->lowest)
            arrput(values, 0);
        if (field->type == STORED_NEW_ID)
            arrput(values, DEFINED);
        if (field->type == STORED_NEW_ID || field->type == STORED_RENAMABLE_ID)
            arrput(values, DEFINED + 2);
        else if (field->type >= STORED_ID && field->type != STORED_ARGUMENTS)
            arrput(values, DEFINED + 1);
        if (field->type == STORED_NUMBER && field->size == 8 && field->highest < UINT64_MAX)
            arrput(values, field->highest + 1);
        for (size_t n = 0; n < arrlenu(values); n++, tried++) {
            uint64_t sound = record_field_load(field, fields);
            record_field_store(field, fields, values[n]);
            assert_false(survives(example));
            record_field_store(field, fields, sound);
        }
        arrfree(values);
    }
    return tried;
}

TEST(an_id_or_a_number_that_is_out_of_range_is_refused)
{
    size_t tried = 0;
    for (enum record_kind kind = 0; kind < RECORD_KIND_LIMIT; kind++) {
        if (!is_plain_kind(kind))
            continue;
        const struct record_schema *schema = record_schema_of(kind);
        struct example example = random_example(kind);
        tried += spoil_each_field(&example, &schema->head, &example.head);
        tried += spoil_each_field(&example, &schema->entry,
                                  &example.entries[random_below(example.count)]);
    }
    assert_true(tried > 60);

    struct example example = {.kind = RECORD_CALLBACKS, .count = 1};
    struct recorded_callback callback = {.slot = SLOT_OF(ThreadNameChanged),
                                         .arguments = {DEFINED, DEFINED}};
    memcpy(example.entries, &callback, sizeof(callback));
    assert_true(survives(&example));
    callback.arguments[1]++;
    memcpy(example.entries, &callback, sizeof(callback));
    assert_false(survives(&example));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_table_and_the_documentation_list_the_same_kinds),
        cmocka_unit_test(the_table_and_the_documentation_give_aggregates_the_same_units),
        cmocka_unit_test(every_row_keeps_the_rules_that_the_generic_code_relies_on),
        cmocka_unit_test(old_recordings_decode_and_encode_to_the_same_bytes),
        cmocka_unit_test(any_record_survives_a_round_trip),
        cmocka_unit_test(an_id_or_a_number_that_is_out_of_range_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
