#include "cli/export/exporter.h"
#include "unit.h"

#define FIXTURE TEST_DATA "/version-1.corscope"
#define EVENTS_FIXTURE TEST_DATA "/version-1-events.corscope"

static size_t count_samples(const struct recording *recording)
{
    size_t count = 0;
    for (size_t i = 0; i < arrlenu(recording->processes); i++)
        count += arrlenu(recording->processes[i].cpu.samples);
    return count;
}

TEST(records_of_any_size_survive_a_round_trip)
{
    for (int round = 0; round < 300; round++) {
        size_t size = random_below(1U << random_below(16));
        struct buffer out = {0};
        chunk_begin(&out);
        size_t start = record_begin(&out, RECORD_NOTE);
        for (size_t i = 0; i < size; i++)
            buffer_add_byte(&out, (uint8_t)i);
        record_end(&out, start);
        assert_true(chunk_seal(&out, 7));

        struct cursor input = cursor_over(buffer_span(&out));
        struct chunk chunk;
        struct record record;
        assert_int_equal(chunk_read(&input, &chunk), CHUNK_WHOLE);
        assert_int_equal(chunk.stream, 7);
        struct cursor records = cursor_over(chunk.records);
        assert_true(record_read(&records, &record));
        assert_int_equal(record.body.left, size);
        for (size_t i = 0; i < size; i++)
            assert_int_equal(cursor_u8(&record.body), (uint8_t)i);

        out.data[random_below(out.size)] ^= (uint8_t)(1U << random_below(8));
        input = cursor_over(buffer_span(&out));
        assert_int_not_equal(chunk_read(&input, &chunk), CHUNK_WHOLE);
        buffer_free(&out);
    }
}

TEST(a_file_cut_anywhere_opens_up_to_the_cut)
{
    struct buffer bytes = read_fixture(FIXTURE);
    size_t samples = 0;
    for (size_t size = RECORDING_HEADER_SIZE; size <= bytes.size; size++) {
        struct recording recording;
        assert_null(recording_parse(&recording, span_slice(buffer_span(&bytes), 0, size)));
        assert_int_equal(recording.ending, size == bytes.size ? RECORDING_FINISHED : RECORDING_CUT);
        assert_true(count_samples(&recording) >= samples);
        samples = count_samples(&recording);
        recording_free(&recording);
    }
    assert_true(samples > 50);
    buffer_free(&bytes);
}

/* Damages one chunk under a correct checksum, so that the damage reaches the record readers. */
static struct buffer damage_one_chunk(struct span file)
{
    struct buffer damaged = {0};
    struct buffer out = {0};
    struct cursor input = cursor_over(file);
    buffer_add_span(&damaged, cursor_bytes(&input, RECORDING_HEADER_SIZE));
    uint64_t victim = random_below(8);
    for (struct chunk chunk; chunk_read(&input, &chunk) == CHUNK_WHOLE; victim--) {
        struct span changed = victim == 0 ? mutate(chunk.records) : (struct span){0};
        chunk_begin(&out);
        buffer_add_span(&out, victim == 0 ? changed : chunk.records);
        chunk_seal(&out, chunk.stream);
        buffer_add_span(&damaged, buffer_span(&out));
        free((void *)changed.data);
    }
    buffer_free(&out);
    return damaged;
}

TEST(whatever_is_read_from_a_damaged_file_can_be_exported)
{
    const struct exporter *exporters[] = {&text_exporter,    &folded_exporter, &json_exporter,
                                          &html_exporter,    &pprof_exporter,  &speedscope_exporter,
                                          &perfetto_exporter};
    struct buffer bytes = read_fixture(FIXTURE);
    FILE *nowhere = fopen("/dev/null", "w");
    for (unsigned round = 0; round < 4000; round++) {
        struct buffer damaged = damage_one_chunk(buffer_span(&bytes));
        struct recording recording;
        struct view view;
        assert_null(recording_parse(&recording, buffer_span(&damaged)));
        view_build(
            &view, &cpu_view, &recording,
            &(struct selection){.by_line = round & 4, .by_thread = round & 8, .by_count = true});
        assert_int_equal(profile_total(&view.profile), count_samples(&recording));
        exporters[round % COUNT_OF(exporters)]->write(
            nowhere, &view, &(struct export_options){.rows = 10, .tree = round & 16});
        view_free(&view);
        recording_free(&recording);
        buffer_free(&damaged);
    }
    fclose(nowhere);
    buffer_free(&bytes);
}

TEST(whatever_events_are_read_from_a_damaged_file_can_be_exported)
{
    const struct exporter *exporters[] = {&text_exporter, &folded_exporter, &json_exporter};
    struct buffer bytes = read_fixture(EVENTS_FIXTURE);
    FILE *nowhere = fopen("/dev/null", "w");
    uint64_t events = 0;
    for (unsigned round = 0; round < 300; round++) {
        struct buffer damaged = damage_one_chunk(buffer_span(&bytes));
        struct recording recording;
        assert_null(recording_parse(&recording, buffer_span(&damaged)));
        for (const struct view_type *const *type = view_types; *type; type++) {
            struct view view;
            view_build(&view, *type, &recording,
                       &(struct selection){.by_thread = round & 4, .by_count = true});
            events += view.tables ? view.samples : 0;
            exporters[round % 3]->write(nowhere, &view, &(struct export_options){.rows = 10});
            view_free(&view);
        }
        struct findings findings = findings_seek(&recording, &(struct selection){0}, NULL);
        findings_free(&findings);
        recording_free(&recording);
        buffer_free(&damaged);
    }
    assert_true(events > 0);
    fclose(nowhere);
    buffer_free(&bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_of_any_size_survive_a_round_trip),
        cmocka_unit_test(a_file_cut_anywhere_opens_up_to_the_cut),
        cmocka_unit_test(whatever_is_read_from_a_damaged_file_can_be_exported),
        cmocka_unit_test(whatever_events_are_read_from_a_damaged_file_can_be_exported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
