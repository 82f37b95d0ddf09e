#include "unit.h"

TEST(numbers_survive_a_round_trip)
{
    for (int i = 0; i < 20000; i++) {
        uint64_t value = random_below(UINT64_MAX) >> random_below(64);
        int64_t negative = (int64_t)~value;
        struct buffer out = {0};
        buffer_add_uleb(&out, value);
        buffer_add_sleb(&out, (int64_t)value);
        buffer_add_sleb(&out, negative);
        struct cursor c = cursor_over(buffer_span(&out));
        assert_int_equal(cursor_uleb(&c), value);
        assert_int_equal(cursor_sleb(&c), value);
        assert_int_equal(cursor_sleb(&c), negative);
        assert_false(c.failed || cursor_more(&c));
        buffer_free(&out);
    }
}

TEST(numbers_match_the_examples_in_dwarf)
{
    struct buffer out = {0};
    buffer_add_uleb(&out, 12857);
    buffer_add_sleb(&out, -129);
    buffer_add_sleb(&out, 127);
    assert_memory_equal(out.data, "\xb9\x64\xff\x7e\xff\x00", 6);
    buffer_free(&out);
}

TEST(a_cursor_stays_failed)
{
    struct cursor c = cursor_over(span_of_string("abc"));
    assert_int_equal(cursor_u32(&c), 0);
    assert_int_equal(cursor_u8(&c), 0);
    assert_true(c.failed);
    c = cursor_over(span_of_string("no terminator"));
    assert_null(cursor_string(&c).data);
    assert_true(c.failed);
    assert_null(span_slice(span_of_string("abc"), 2, UINT64_MAX).data);
}

TEST(utf16_becomes_utf8)
{
    const uint16_t units[] = {'a', 0xe9, 0x20ac, 0xd83d, 0xde00, 0xdc00, 0xd800};
    struct buffer out = {0};
    buffer_add_utf16(&out, units, COUNT_OF(units));
    assert_string_equal(buffer_text(&out), "a\u00e9\u20ac\U0001f600\ufffd\ufffd");
    buffer_free(&out);
}

static bool is_odd(void *value, void *context)
{
    (void)context;
    return (uintptr_t)value % 2;
}

TEST(a_map_agrees_with_an_array)
{
    enum { KEYS = 300 };
    uint64_t model[KEYS] = {0};
    struct idmap map = {0};
    for (int step = 1; step <= 50000; step++) {
        uint64_t key = 1 + random_below(KEYS - 1);
        if (step % 1000 == 0) {
            idmap_sweep(&map, is_odd, NULL);
            size_t count = 0;
            for (size_t i = 0; i < KEYS; i++) {
                model[i] = model[i] % 2 ? 0 : model[i];
                count += model[i] != 0;
                assert_int_equal(idmap_get(&map, i), model[i]);
            }
            assert_int_equal(map.count, count);
        } else if (random_below(3)) {
            model[key] = 1 + random_below(1000);
            assert_true(idmap_put(&map, key, model[key]));
        } else {
            assert_int_equal(idmap_remove(&map, key), model[key]);
            model[key] = 0;
        }
    }
    assert_false(idmap_put(&map, 0, 1));
    idmap_free(&map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_survive_a_round_trip),
        cmocka_unit_test(numbers_match_the_examples_in_dwarf),
        cmocka_unit_test(a_cursor_stays_failed),
        cmocka_unit_test(utf16_becomes_utf8),
        cmocka_unit_test(a_map_agrees_with_an_array),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
