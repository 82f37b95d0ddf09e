#include "cli/export/exporter.h"
#include "cli/input/merger.h"
#include "shared/base/clock.h"
#include "shared/format/envelope.h"
#include "shared/rotation/folder.h"
#include "shared/rotation/splitter.h"
#include "unit.h"

#include <unistd.h>

enum { ONLY_STREAM = 1 };

/* Cuts a recording's first process as an agent would, and reads the parts back as one. */
struct cutter {
    struct splitter splitter;
    struct merger merger;
    struct envelope_start start;
    struct span identity;
    struct buffer records; /* of the part */
};

static void pass(struct cutter *cutter, uint64_t kind, struct span body)
{
    struct buffer record = {0};
    record_write(&record, (enum record_kind)kind, body);
    splitter_pass(&cutter->splitter, buffer_span(&record), &cutter->records);
    buffer_free(&record);
}

static void read_part(struct cutter *cutter)
{
    struct buffer file = {0};
    struct recording part;
    envelope_add_start(&file, cutter->start);
    assert_true(chunk_seal(&cutter->records, ONLY_STREAM));
    buffer_add_span(&file, buffer_span(&cutter->records));
    envelope_add_finish(&file, cutter->start.time);
    assert_null(recording_parse(&part, buffer_span(&file)));
    assert_int_equal(part.ending, RECORDING_FINISHED);
    merger_add(&cutter->merger, &part);
    chunk_begin(&cutter->records);
    buffer_free(&file);
}

/* The lines and symbols that a CLI added are not for a splitter. */
static bool is_from_agent(uint64_t kind)
{
    return kind != RECORD_SYMBOL && kind != RECORD_DOCUMENT && kind != RECORD_LINES;
}

/* A cut follows one record in `rarity`, or none. */
static void cut_and_join(struct span file, uint64_t rarity, struct recording *whole)
{
    *whole = (struct recording){0};
    struct cutter cutter = {.merger.whole = whole, .start.unix_time = 1};
    struct definition_table definitions = {0};
    splitter_init(&cutter.splitter, &definitions, 1);
    struct cursor chunks = cursor_at(file, RECORDING_HEADER_SIZE);
    chunk_begin(&cutter.records);
    for (struct chunk chunk; chunk_read(&chunks, &chunk) == CHUNK_WHOLE;) {
        struct cursor records = cursor_over(chunk.records);
        for (struct record record; chunk.stream == ONLY_STREAM && record_read(&records, &record);) {
            struct span body = cursor_rest(&record.body);
            if (record.kind == RECORD_PROCESS)
                cutter.identity = body;
            if (is_from_agent(record.kind))
                pass(&cutter, record.kind, body);
            if (rarity && record.kind == RECORD_PROGRESS && !random_below(rarity)) {
                pass(&cutter, RECORD_END, (struct span){&(uint8_t){END_OF_PART}, 1});
                read_part(&cutter);
                pass(&cutter, RECORD_PROCESS, cutter.identity);
            }
        }
    }
    read_part(&cutter);
    merger_free(&cutter.merger);
    splitter_free(&cutter.splitter);
    definition_table_free(&definitions);
    buffer_free(&cutter.records);
}

static char *folded(const struct recording *recording, const struct view_type *type)
{
    char *text = NULL;
    size_t size = 0;
    struct view view;
    FILE *out = open_memstream(&text, &size);
    view_build(&view, type, recording, &(struct selection){.by_count = true, .with_idle = true});
    folded_exporter.write(out, &view, &(struct export_options){0});
    view_free(&view);
    fclose(out);
    return text;
}

static uint64_t total_of(const struct recording *recording, const struct view_type *type)
{
    struct view view;
    view_build(&view, type, recording, &(struct selection){.with_idle = true});
    uint64_t total = profile_total(&view.profile);
    view_free(&view);
    return total;
}

TEST(cut_anywhere_and_joined_it_has_the_same_stacks)
{
    static const struct view_type *const types[] = {&cpu_view, &exceptions_view, &jit_view,
                                                    &locks_view, &callbacks_view};
    struct buffer bytes = read_fixture(TEST_DATA "/version-1-events.corscope");
    struct recording original;
    struct recording uncut;
    size_t most_parts = 0;
    assert_null(recording_parse(&original, buffer_span(&bytes)));
    cut_and_join(buffer_span(&bytes), 0, &uncut);
    assert_true(total_of(&original, &exceptions_view) > 0);
    for (uint64_t round = 0; round < 30; round++) {
        struct recording joined;
        cut_and_join(buffer_span(&bytes), 1 + round % 3, &joined);
        assert_int_equal(arrlenu(joined.processes), 1);
        most_parts = joined.file_count > most_parts ? joined.file_count : most_parts;
        for (size_t i = 0; i < COUNT_OF(types); i++) {
            char *texts[] = {folded(&uncut, types[i]), folded(&joined, types[i])};
            assert_string_equal(texts[0], texts[1]);
            assert_int_equal(total_of(&joined, types[i]), total_of(&original, types[i]));
            free(texts[0]);
            free(texts[1]);
        }
        recording_free(&joined);
    }
    assert_true(most_parts > 2);
    recording_free(&uncut);
    recording_free(&original);
    buffer_free(&bytes);
}

static void define_name(struct definition_table *definitions, uint64_t id)
{
    struct buffer body = {0};
    buffer_add_uleb(&body, id);
    buffer_add_block(&body, span_of_string("name"));
    assert_true(definition_table_take(
        definitions, (struct record){RECORD_NAME, cursor_over(buffer_span(&body))}));
    buffer_free(&body);
}

TEST(a_sweep_keeps_just_what_was_defined_used_or_held_since_the_last)
{
    enum { ROUNDS = 100, NEW_EACH_ROUND = 20 };
    enum { GONE, IDLE, TOUCHED } states[ROUNDS * NEW_EACH_ROUND + 1] = {0};
    struct definition_table definitions = {0};
    struct definition_output output = {0};
    definition_table_add_output(&definitions, &output);
    struct buffer out = {0};
    for (size_t round = 0, last = 0; round < ROUNDS; round++) {
        for (int i = 0; i < NEW_EACH_ROUND; i++) {
            define_name(&definitions, ++last);
            states[last] = TOUCHED;
        }
        for (int i = 0; i < 50; i++) {
            size_t id = last - random_below(last < 100 ? last : 100);
            if (random_below(2))
                definition_table_hold(&definitions, DEFINITION_NAME, id);
            else
                assert_int_equal(
                    !definition_table_use(&definitions, &output, DEFINITION_NAME, id, &out),
                    !states[id]);
            states[id] = states[id] ? TOUCHED : GONE;
        }
        definition_table_sweep(&definitions);
        definition_output_begin_part(&output);
        size_t kept = 0;
        for (size_t id = 1; id <= last; id++) {
            states[id] = states[id] == TOUCHED ? IDLE : GONE;
            kept += states[id] == IDLE;
        }
        assert_int_equal(definitions.kept, kept);
    }
    definition_table_remove_output(&definitions, &output);
    definition_table_free(&definitions);
    buffer_free(&out);
}

TEST(a_file_is_named_after_its_date_and_replaces_none)
{
    char folder[] = "/tmp/corscope-test-XXXXXX";
    struct buffer paths[2] = {0};
    assert_non_null(mkdtemp(folder));
    for (int round = 0; round < 500; round++) {
        time_t seconds = (time_t)random_below(UINT64_C(150) * 366 * 86400);
        char date[32];
        strftime(date, sizeof(date), "%Y%m%dT%H%M%S", gmtime(&seconds));
        for (unsigned i = 0; i < COUNT_OF(paths); i++) {
            char *expected = xformat("%s/a-%s.%03uZ-7.corscope", folder, date, i);
            close(folder_create_file(&(struct series_folder){.path = folder, .prefix = "a-"},
                                     (uint64_t)seconds * NS_PER_S, 7, &paths[i]));
            assert_string_equal(buffer_text(&paths[i]), expected);
            free(expected);
        }
        for (unsigned i = 0; i < COUNT_OF(paths); i++) {
            assert_int_equal(unlink(buffer_text(&paths[i])), 0);
            buffer_free(&paths[i]);
        }
    }
    assert_int_equal(rmdir(folder), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cut_anywhere_and_joined_it_has_the_same_stacks),
        cmocka_unit_test(a_sweep_keeps_just_what_was_defined_used_or_held_since_the_last),
        cmocka_unit_test(a_file_is_named_after_its_date_and_replaces_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
