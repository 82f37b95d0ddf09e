/* Reading the runtime's events by their layouts, and the arithmetic of nested loading. */
#include "shared/base/buffer.h"
#include "shared/format/runtime_events.h"
#include "shared/format/runtime_facts.h"
#include "shared/format/runtime_layouts.h"
#include "unit.h"

static void add_string(struct buffer *payload, size_t length)
{
    for (size_t i = 0; i <= length; i++)
        buffer_add_uint(payload, i < length ? 1 + random_below(UINT16_MAX) : 0, 2);
}

TEST(every_layout_is_found_by_its_id)
{
    for (const struct event_layout *layout = runtime_layouts; layout->name; layout++)
        assert_ptr_equal(runtime_fields_of(layout->id), layout->fields);
    assert_null(runtime_fields_of(0));
    assert_null(runtime_fields_of(UINT32_MAX));
}

TEST(fields_are_read_past_strings_and_pointers_and_never_past_the_end)
{
    for (int round = 0; round < 500; round++) {
        uint8_t pointer_size = random_below(2) ? 4 : 8;
        uint64_t type = random_below(UINT32_MAX), size = 1 + random_below(UINT32_MAX);
        size_t length = random_below(40);
        struct buffer payload = {0};
        buffer_add_uint(&payload, LARGE_OBJECTS, 4);
        buffer_add_uint(&payload, 7, 2);
        buffer_add_uint(&payload, type, pointer_size);
        add_string(&payload, length);
        buffer_add_uint(&payload, 0x1000, pointer_size);
        buffer_add_uint(&payload, size, 8);
        size_t kept = random_below(2) ? payload.size : random_below(payload.size);
        struct cursor cursor = cursor_over((struct span){payload.data, kept});

        struct allocation_sample sample;
        bool is_whole = kept == payload.size;
        assert_int_equal(allocation_read(&sample, EVENT_ALLOCATION_SAMPLED, cursor, pointer_size),
                         is_whole);
        struct event_value values[3];
        assert_int_equal(event_read(EVENT_ALLOCATION_SAMPLED, "TypeID TypeName ObjectSize", &cursor,
                                    pointer_size, values),
                         is_whole);
        assert_int_equal(values[2].number, is_whole ? size : 0);
        if (is_whole) {
            assert_int_equal(values[0].number, type);
            assert_int_equal(values[1].number, length);
            assert_ptr_equal(values[1].text, payload.data + 6 + pointer_size);
            assert_true(sample.kind == AGGREGATE_LARGE_ALLOCATION && sample.is_old);
            assert_true(sample.address == 0x1000 && sample.size == size && sample.bytes >= size);
        }
        buffer_free(&payload);
    }
}

TEST(a_name_must_be_whole_and_in_the_layouts_order)
{
    const uint32_t words[] = {5, 2, 1, 0};
    const char *const wrong[] = {"Coun Depth", "Counts Depth", "Depth Count", "Count Nothing"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        struct cursor payload = cursor_over((struct span){(const uint8_t *)words, sizeof(words)});
        struct event_value values[] = {{.number = 9}, {.number = 9}};
        assert_false(event_read(EVENT_GC_START, wrong[i], &payload, 8, values));
        assert_true(values[0].number == 0 && values[1].number == 0);
    }
}

TEST(the_elements_of_an_array_come_in_order)
{
    enum { COUNT = 50 };
    struct buffer payload = {0};
    buffer_add_uint(&payload, COUNT, 4);
    buffer_add_uint(&payload, 1, 8);
    buffer_add_uint(&payload, 7, 2);
    for (uint64_t i = 0; i < COUNT + 1; i++) {
        for (uint64_t field = 0; field < 3; field++)
            buffer_add_uint(&payload, i * 3 + field, 8);
        buffer_add_uint(&payload, 0, 4);
        add_string(&payload, i);
    }
    struct cursor cursor = cursor_over(buffer_span(&payload));
    struct event_elements elements;
    assert_true(
        event_elements_open(&elements, EVENT_HEAP_STATICS, "ObjectID FieldName", &cursor, 8));
    uint64_t count = 0;
    for (struct event_value values[2]; event_elements_next(&elements, &cursor, values); count++)
        assert_true(values[0].number == count * 3 + 1 && values[1].number == count);
    assert_int_equal(count, COUNT);
    buffer_free(&payload);
}

/* Each tick goes to the innermost step, and also to the nearest compilation if that is another. */
TEST(nested_steps_divide_the_time_as_counting_each_tick_would)
{
    static struct load_steps steps;
    struct load_times expected[MAX_LOAD_STEPS] = {0};
    for (uint64_t time = 0; time < 20000; time++) {
        if (steps.count && (steps.count > 20 || random_below(2))) {
            size_t last = steps.count - 1;
            struct load_step *step = load_steps_find(&steps, steps.open[last].kind, last + 1);
            struct load_times times = load_steps_end(&steps, step, time);
            assert_true(steps.count == last && times.own == expected[last].own);
            assert_int_equal(times.loading, expected[last].loading);
        } else {
            expected[steps.count] = (struct load_times){0};
            load_steps_begin(&steps, random_below(2) ? AGGREGATE_COMPILE : AGGREGATE_TYPE_LOAD,
                             steps.count + 1, time);
        }
        size_t compiling = steps.count;
        while (compiling && steps.open[compiling - 1].kind != AGGREGATE_COMPILE)
            compiling--;
        if (steps.count)
            expected[steps.count - 1].own++;
        if (compiling && compiling != steps.count) {
            expected[compiling - 1].own++;
            expected[compiling - 1].loading++;
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_layout_is_found_by_its_id),
        cmocka_unit_test(fields_are_read_past_strings_and_pointers_and_never_past_the_end),
        cmocka_unit_test(a_name_must_be_whole_and_in_the_layouts_order),
        cmocka_unit_test(the_elements_of_an_array_come_in_order),
        cmocka_unit_test(nested_steps_divide_the_time_as_counting_each_tick_would),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
