/* The table of collectors, and what follows from a row. */
#include "cli/commands/collector_options.h"
#include "cli/export/exporter.h"
#include "shared/format/settings.h"
#include "unit.h"

#include <zlib.h>

#define EVENTS_FIXTURE TEST_DATA "/version-1-events.corscope"

extern const struct view_code generic_view_code;

TEST(every_row_is_complete)
{
    for (size_t i = 0; i < DESCRIPTOR_COUNT; i++) {
        const struct collector_descriptor *row = &collector_descriptors[i];
        const struct view_type *type = view_type_named(row->name);
        assert_ptr_equal(type->descriptor, row);
        assert_non_null(row->view.title);
        assert_int_equal(type->code == &generic_view_code, row->view.kind != 0);
        /* Pyroscope refuses a sample type that has a hyphen. */
        const char *count = row->pprof.count ? row->pprof.count : row->name;
        assert_true(!row->pyroscope || !strchr(count, '-'));
        /* One pass over the table must turn on a whole chain of these. */
        assert_true(!row->builds_on || row->builds_on > row || !row->builds_on->builds_on);
        if (row != DESCRIPTOR_OF(calls) && row != DESCRIPTOR_OF(callbacks))
            assert_int_equal(row->option.value != NULL, row->option.highest || row->option.word);
    }
}

TEST(every_option_turns_its_collector_on)
{
    static const struct option_spec own[] = {
        {'a', "first", .help = ""}, COLLECTOR_OPTIONS, {'z', "last", .help = ""}, {0}};
    struct option_spec all[COUNT_OF(own) + DESCRIPTOR_COUNT];
    collectors_expand_options(own, all);
    assert_int_equal(all->id, 'a');
    const struct option_spec *option = all + 1;
    for (; option_is_collector(option->id); option++) {
        struct collector_choice choice = {0};
        bool takes_event = strcmp(option->name, "perf-event") == 0;
        optarg = takes_event ? "cache-misses" : option_needs_value(option) ? "Shop.*" : NULL;
        assert_true(collectors_take_option(&choice, option->id));
        char *settings = collectors_settings(&choice);
        assert_non_null(settings_find(settings, option->name).data);
        free(settings);
        buffer_free(&choice.patterns);
    }
    size_t with_option = 1; /* --kernel belongs to the CPU collector */
    for (size_t i = 0; i < DESCRIPTOR_COUNT; i++)
        with_option += collector_descriptors[i].option.help != NULL;
    assert_int_equal(option - all - 1, with_option);
    assert_int_equal(option->id, 'z');
    assert_null(option[1].name);
}

TEST(any_order_lists_each_descriptor_once)
{
    for (int round = 0; round < 500; round++) {
        const struct collector_descriptor *first =
            &collector_descriptors[random_below(DESCRIPTOR_COUNT)];
        struct buffer order = {0};
        buffer_add_format(&order, "unknown  %s", first->name);
        for (uint64_t more = random_below(20); more > 0; more--)
            buffer_add_format(&order, " %s",
                              collector_descriptors[random_below(DESCRIPTOR_COUNT)].name);
        struct descriptor_list list = descriptors_in_order(buffer_text(&order));
        assert_ptr_equal(list.all[0], first);
        unsigned times[DESCRIPTOR_COUNT] = {0};
        for (size_t i = 0; i < DESCRIPTOR_COUNT; i++)
            assert_int_equal(++times[list.all[i] - collector_descriptors], 1);
        buffer_free(&order);
    }
}

/* The output, unpacked if it is in gzip. The caller frees it. */
static struct buffer exported(const struct exporter *exporter, const struct view *view)
{
    char *bytes = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&bytes, &size);
    exporter->write(out, view, &(struct export_options){.rows = 10});
    assert_int_equal(fclose(out), 0);
    if (exporter != &pprof_exporter)
        return (struct buffer){.data = (uint8_t *)bytes, .size = size, .capacity = size};
    enum { ROOM = 1 << 20, GZIP_WINDOW = 16 + MAX_WBITS };
    uint8_t *plain = xcalloc(ROOM, 1);
    z_stream zip = {
        .next_in = (uint8_t *)bytes, .avail_in = (uInt)size, .next_out = plain, .avail_out = ROOM};
    assert_int_equal(inflateInit2(&zip, GZIP_WINDOW), Z_OK);
    assert_int_equal(inflate(&zip, Z_FINISH), Z_STREAM_END);
    inflateEnd(&zip);
    free(bytes);
    return (struct buffer){.data = plain, .size = zip.total_out, .capacity = ROOM};
}

static void assert_export_has(const struct exporter *exporter, const struct view *view,
                              const char *text)
{
    struct buffer output = exported(exporter, view);
    if (!memmem(output.data, output.size, text, strlen(text)))
        fail_msg("the %s export lacks %s", exporter->name, text);
    buffer_free(&output);
}

/* Gives the recording a collector that is in no table, whose aggregates have random contents. */
static struct recorded_aggregate add_unlisted_collector(struct recorded_process *process,
                                                        uint32_t kind)
{
    struct recorded_aggregate sum = {0};
    struct recorded_events *events = &process->events;
    arrput(events->collectors, ((struct recorded_collector){.name = xstrdup("unlisted")}));
    arrput(events->names, xstrdup("/etc/motd"));
    for (int i = 0; i < 200; i++) {
        struct recorded_aggregate aggregate = {
            .kind = kind + (i % 5 == 0),
            .thread = (uint32_t)random_below(arrlenu(process->threads) + 1),
            .node = i % 3 ? (uint32_t)random_below(arrlenu(process->nodes) + 1) : 0,
            .subject = i % 2 ? (uint32_t)arrlenu(events->names) : 0,
            .time = process->last.time,
            .count = 1 + random_below(100),
            .amount = 1 + random_below(100000)};
        arrput(events->aggregates, aggregate);
        sum.count += aggregate.kind == kind ? aggregate.count : 0;
        sum.amount += aggregate.kind == kind ? aggregate.amount : 0;
    }
    return sum;
}

TEST(a_collector_without_view_code_adds_up_in_every_unit_and_export)
{
    enum { KIND = AGGREGATE_FIRST_IMPORTED - 2 };
    static const char *const keys[] = {
        [UNIT_NANOSECONDS] = "time_ns", [UNIT_COUNT] = "count", [UNIT_BYTES] = "bytes"};
    struct buffer bytes = read_fixture(EVENTS_FIXTURE);
    struct recording recording;
    assert_null(recording_parse(&recording, buffer_span(&bytes)));
    struct recorded_aggregate sum = add_unlisted_collector(recording.processes, KIND);
    for (unsigned round = 0; round < 2 * COUNT_OF(keys); round++) {
        enum unit unit = round / 2;
        bool by_count = round % 2;
        bool is_of_counts = by_count || unit == UNIT_COUNT;
        struct collector_descriptor row = {
            "unlisted",
            .view = {.title = "File reads", .unit = unit, .kind = KIND, .subject = "Path"}};
        struct view_type type = {row.name, &row, &generic_view_code};
        struct view view;
        view_build(&view, &type, &recording,
                   &(struct selection){.by_count = by_count, .times.slice = EXACT_TIMES});
        assert_int_equal(profile_total(&view.profile), is_of_counts ? sum.count : sum.amount);
        const struct table *subjects = view_table(&view, "subjects");
        assert_int_equal(arrlenu(subjects->rows), 2);
        assert_int_equal(table_cell(subjects, 0, keys[unit])->number +
                             table_cell(subjects, 1, keys[unit])->number,
                         unit == UNIT_COUNT ? sum.count : sum.amount);

#define LIST_EXPORTER(name) &name##_exporter,
        const struct exporter *const exporters[] = {EACH_EXPORTER(LIST_EXPORTER, , )};
        for (size_t i = 0; i < COUNT_OF(exporters); i++)
            assert_export_has(exporters[i], &view, "motd");
        assert_export_has(&text_exporter, &view, "Path");
        assert_export_has(&html_exporter, &view, "\"title\":\"File reads\"");
        assert_export_has(&pprof_exporter, &view, is_of_counts ? "unlisted" : unit_name(unit));
        row.pprof = (struct collector_pprof_names){"read_count", "read_amount"};
        assert_export_has(&pprof_exporter, &view, is_of_counts ? "read_count" : "read_amount");
        view_free(&view);
    }
    recording_free(&recording);
    buffer_free(&bytes);
}

TEST(a_cell_that_a_table_lacks_is_not_known)
{
    static const struct column columns[] = {{"count", "Count", COLUMN_COUNT}, {0}};
    struct table *table = table_new(&(struct table_type){"counts", NULL, TABLE_FACTS, columns});
    table_add(table, NULL)->number = 7;
    assert_int_equal(table_cell(table, 0, "count")->number, 7);
    assert_int_equal(table_cell(table, 0, "bytes")->number, NOT_KNOWN);
    assert_int_equal(table_cell(table, 1, "count")->number, NOT_KNOWN);
    table_free(table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_is_complete),
        cmocka_unit_test(every_option_turns_its_collector_on),
        cmocka_unit_test(any_order_lists_each_descriptor_once),
        cmocka_unit_test(a_collector_without_view_code_adds_up_in_every_unit_and_export),
        cmocka_unit_test(a_cell_that_a_table_lacks_is_not_known),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
