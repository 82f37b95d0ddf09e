#include "unit.h"

#include "cli/eventpipe/counter_choice.h"
#include "cli/eventpipe/import/importer.h"
#include "cli/eventpipe/nettrace_rewriter.h"
#include "cli/eventpipe/payload_text.h"

#include <jansson.h>

#define FIXTURE TEST_DATA "/medley.nettrace"

struct reader {
    struct importer *importer;
    struct payload payload;
    uint64_t count;
    uint64_t lost;
    uint64_t digest;
    enum nettrace_state state;
};

static void take(void *context, const struct trace_event *event)
{
    struct reader *reader = context;
    struct buffer text = {0};
    payload_decode(&reader->payload, event);
    payload_add_text(&reader->payload, &text);
    for (size_t i = 0; i < text.size; i++)
        assert_true(text.data[i] >= ' ');
    text.size = 0;
    payload_add_json(&reader->payload, &text);
    json_t *json = json_loadb((const char *)text.data, text.size,
                              JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
    assert_true(json_is_object(json));
    json_decref(json);
    reader->count++;
    reader->digest = hash_u64(reader->digest ^ event->time ^ text.size);
    buffer_free(&text);
    importer_take(reader->importer, event);
}

/* Gives the bytes in pieces of random sizes up to a limit. */
static struct reader read_trace(struct span bytes, size_t largest_piece)
{
    struct recording recording = {.command = xstrdup("")};
    struct reader reader = {.importer = importer_new(&recording, &(struct time_filter){0}, ~0U)};
    struct trace_merger merger = {.take = take, .context = &reader};
    struct trace_merger_stream *stream = trace_merger_open(&merger, 0);
    for (size_t at = 0, size; at < bytes.size; at += size) {
        size = 1 + random_below(largest_piece);
        size = size < bytes.size - at ? size : bytes.size - at;
        trace_merger_add(stream, span_slice(bytes, at, size));
    }
    reader.state = stream->trace.state;
    reader.lost = stream->trace.lost;
    trace_merger_close(stream);
    importer_finish(reader.importer, &merger);
    trace_merger_free(&merger);
    payload_free(&reader.payload);
    recording_free(&recording);
    return reader;
}

TEST(a_trace_reads_the_same_however_it_arrives)
{
    struct buffer file = read_fixture(FIXTURE);
    struct reader whole = read_trace(buffer_span(&file), SIZE_MAX);
    assert_int_equal(whole.state, NETTRACE_FINISHED);
    assert_true(whole.count > 100);
    for (size_t largest = 1; largest < file.size; largest *= 7)
        assert_int_equal(read_trace(buffer_span(&file), largest).digest, whole.digest);
    buffer_free(&file);
}

TEST(a_longer_part_of_a_trace_yields_no_fewer_events)
{
    struct buffer file = read_fixture(FIXTURE);
    uint64_t previous = 0;
    for (size_t size = 0; size < file.size; size += 1 + random_below(file.size / 40)) {
        struct reader part = read_trace(span_slice(buffer_span(&file), 0, size), SIZE_MAX);
        assert_int_equal(part.state, NETTRACE_OPEN);
        assert_true(part.count >= previous);
        previous = part.count;
    }
    assert_true(previous > 0);
    buffer_free(&file);
}

TEST(a_damaged_trace_is_read_safely)
{
    struct buffer file = read_fixture(FIXTURE);
    size_t noticed = 0;
    for (int i = 0; i < 300; i++) {
        struct span damaged = mutate(buffer_span(&file));
        noticed += read_trace(damaged, SIZE_MAX).state != NETTRACE_FINISHED;
        free((void *)damaged.data);
    }
    assert_in_range(noticed, 30, 299);
    buffer_free(&file);
}

struct copier {
    struct nettrace trace;
    struct nettrace_rewriter rewriter;
    uint64_t added;
};

static void ignore(void *context, const struct trace_event *event)
{
    (void)context;
    (void)event;
}

/* It leaves out the runtime's sequence points too, as for threads that have exited. */
static void copy_some(void *context, struct block_frame frame)
{
    struct copier *copier = context;
    if (frame.kind != BLOCK_TRACE && random_below(2)) {
        nettrace_rewriter_add_version(&copier->rewriter, "10.0.12");
        copier->added++;
    }
    if (frame.kind == BLOCK_END)
        nettrace_rewriter_add_last_numbers(&copier->rewriter, &copier->trace);
    if (frame.kind != BLOCK_SEQUENCE_POINT && (frame.kind != BLOCK_EVENTS || random_below(2)))
        nettrace_rewriter_copy_block(&copier->rewriter, frame);
}

TEST(events_that_are_left_out_of_a_copy_count_as_lost)
{
    struct buffer file = read_fixture(FIXTURE);
    struct reader whole = read_trace(buffer_span(&file), SIZE_MAX);
    uint64_t all_lost = 0;
    for (int round = 0; round < 20; round++) {
        struct intern_table interned = {0};
        struct copier copier = {.trace = {.interned = &interned,
                                          .take = ignore,
                                          .context = &copier,
                                          .take_block = copy_some}};
        nettrace_feed(&copier.trace, buffer_span(&file));
        struct reader copy = read_trace(buffer_span(&copier.rewriter.out), SIZE_MAX);
        assert_int_equal(copy.state, NETTRACE_FINISHED);
        assert_int_equal(copy.count + copy.lost, whole.count + whole.lost + copier.added);
        all_lost += copy.lost;
        nettrace_free(&copier.trace);
        nettrace_rewriter_free(&copier.rewriter);
        intern_table_free(&interned);
    }
    assert_true(all_lost > 0);
    buffer_free(&file);
}

static void keep(void *context, const struct trace_event *event)
{
    struct trace_event **kept = context;
    assert_memory_equal(event->payload.data, &event->thread, event->payload.size);
    arrput(*kept, *event);
}

TEST(the_sorter_is_stable_and_keeps_payloads)
{
    enum { COUNT = 20000 };
    struct sorter sorter = {0};
    struct trace_event *kept = NULL;
    uint64_t floor = 0;
    for (uint32_t i = 0; i < COUNT; i++) {
        struct trace_event event = {.time = floor + random_below(50), .thread = i};
        event.payload = (struct span){(const uint8_t *)&i, random_below(sizeof(i) + 1)};
        sorter_add(&sorter, &event);
        if (random_below(100) == 0)
            sorter_release(&sorter, floor += random_below(60), keep, &kept);
    }
    sorter_release(&sorter, UINT64_MAX, keep, &kept);
    assert_int_equal(arrlenu(kept), COUNT);
    assert_int_equal(sorter.bytes, 0);
    for (size_t i = 1; i < arrlenu(kept); i++)
        assert_true(kept[i - 1].time < kept[i].time ||
                    (kept[i - 1].time == kept[i].time && kept[i - 1].thread < kept[i].thread));
    arrfree(kept);
    sorter_free(&sorter);
}

TEST(a_time_filter_agrees_with_a_table_of_moments)
{
    enum { END = 200 };
    for (int round = 0; round < 300; round++) {
        struct time_filter filter = {.from = random_below(50), .to = END - random_below(50)};
        bool passes[END] = {0};
        for (uint64_t to = 1 + random_below(40); to < END; to += random_below(40)) {
            uint64_t from = to - random_below(to < 30 ? to : 30);
            time_filter_add_span(&filter, from, to);
            for (uint64_t time = from; time < to; time++)
                passes[time] = time >= filter.from && time < filter.to;
        }
        uint64_t last = random_below(END);
        uint64_t period = 1 + random_below(9);
        uint64_t count = 1 + random_below(last / period + 1);
        uint64_t expected = 0;
        for (uint64_t i = 0; i < count; i++)
            expected += passes[last - i * period];
        assert_int_equal(time_filter_count(&filter, last, period, count), expected);
        arrfree(filter.spans);
    }
}

static char *mutated_text(const char *text)
{
    struct span bytes = mutate(span_of_string(text));
    char *mutated = xformat("%.*s", (int)bytes.size, (const char *)bytes.data);
    free((void *)bytes.data);
    return mutated;
}

TEST(any_list_of_providers_is_taken_or_explained)
{
    for (int i = 0; i < 5000; i++) {
        char *spec = mutated_text("clr:gc+jit:verbose, My-Source:0xf0:4:a=\"b,c\";d=e,Other::2");
        struct provider *list = NULL;
        char *fault = providers_parse(spec, &list);
        assert_true(fault ? *fault : list != NULL);
        for (size_t n = 0; !fault && n < arrlenu(list); n++)
            assert_true(*list[n].name && list[n].level <= LEVEL_VERBOSE);
        providers_free(list);
        free(fault);
        free(spec);
    }
}

TEST(no_list_of_counters_reaches_the_other_arguments_of_the_session)
{
    for (int i = 0; i < 5000; i++) {
        char *list = mutated_text("System.Runtime[cpu-usage, gc-*],EventCounters\\A, B[c]");
        struct counter_choice choice = {0};
        char *fault = counter_choice_parse(&choice, list);
        assert_true(fault || !strpbrk(list, ";\""));
        counter_choice_free(&choice);
        free(fault);
        free(list);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_trace_reads_the_same_however_it_arrives),
        cmocka_unit_test(a_longer_part_of_a_trace_yields_no_fewer_events),
        cmocka_unit_test(a_damaged_trace_is_read_safely),
        cmocka_unit_test(events_that_are_left_out_of_a_copy_count_as_lost),
        cmocka_unit_test(the_sorter_is_stable_and_keeps_payloads),
        cmocka_unit_test(a_time_filter_agrees_with_a_table_of_moments),
        cmocka_unit_test(any_list_of_providers_is_taken_or_explained),
        cmocka_unit_test(no_list_of_counters_reaches_the_other_arguments_of_the_session),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
