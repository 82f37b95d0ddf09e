#include "agent/collectors/watch/latencies.h"
#include "cli/export/values.h"
#include "shared/values/encoding.h"
#include "shared/values/spelled.h"
#include "unit.h"

#include <jansson.h>
#include <time.h>

TEST(dates_agree_with_libc)
{
    const int64_t seconds_before_1970 = 62135596800;
    for (int round = 0; round < 50000; round++) {
        uint64_t seconds = random_below(UINT64_C(3652059) * 86400);
        struct tm parts;
        gmtime_r(&(time_t){(int64_t)seconds - seconds_before_1970}, &parts);
        char expected[40];
        strftime(expected, sizeof(expected), "%4Y-%m-%dT%H:%M:%SZ", &parts);
        assert_string_equal(spell_date_time(UINT64_C(1) << 62 | seconds * 10000000).text, expected);
    }
}

TEST(the_extremes_of_each_structure_fit)
{
    assert_string_equal(spell_decimal(0x80000000, UINT32_MAX, UINT64_MAX).text,
                        "-79228162514264337593543950335");
    assert_string_equal(spell_decimal(28 << 16, 0, 1).text, "0.0000000000000000000000000001");
    assert_string_equal(spell_decimal(0x80020000, 0, 0).text, "0.00");
    assert_string_equal(spell_time_span(INT64_MIN).text, "-10675199.02:48:05.4775808");
    assert_string_equal(spell_date_time(3155378975999999999).text, "9999-12-31T23:59:59.9999999");
    assert_string_equal(spell_date_time_offset(864000000000, -90).text,
                        "0001-01-01T22:30:00-01:30");
}

static void add_random_bytes(size_t size, struct buffer *out)
{
    buffer_add_uleb(out, size);
    for (size_t i = 0; i < size; i++)
        buffer_add_byte(out, (uint8_t)(random_below(2) ? 1 + random_below(255)
                                                       : (uint8_t) "\"\\\x1b\n"[random_below(4)]));
}

static void add_random_value(unsigned depth, struct buffer *out);

static void add_random_members(enum value_tag tag, unsigned depth, struct buffer *out)
{
    if (tag == VALUE_OBJECT)
        add_random_bytes(random_below(9), out);
    for (uint64_t members = random_below(4); members > 0; members--) {
        if (tag == VALUE_OBJECT) {
            buffer_add_byte(out, VALUE_FIELD);
            add_random_bytes(random_below(9), out);
        } else if (tag == VALUE_MAP) {
            add_random_value(depth, out);
        }
        add_random_value(depth, out);
    }
    buffer_add_byte(out, random_below(4) ? VALUE_END : VALUE_END_OF_MANY);
    buffer_add_uleb(out, random_below(3));
}

static void add_random_value(unsigned depth, struct buffer *out)
{
    enum value_tag tag =
        (enum value_tag)(VALUE_NULL + random_below(depth ? VALUE_MAP : VALUE_UNKNOWN));
    uint64_t bits = random_below(UINT64_MAX);
    buffer_add_byte(out, (uint8_t)tag);
    if (tag == VALUE_SIGNED) {
        buffer_add_sleb(out, (int64_t)bits);
    } else if (tag == VALUE_UNSIGNED || tag == VALUE_CHAR) {
        buffer_add_uleb(out, tag == VALUE_CHAR ? 1 + bits % 0xd700 : bits);
    } else if (tag == VALUE_FLOAT || tag == VALUE_DOUBLE) {
        buffer_add(out, &bits, tag == VALUE_FLOAT ? 4 : 8);
    } else if (tag == VALUE_STRING) {
        buffer_add_uleb(out, 2 + random_below(2));
        buffer_add_block(out, (struct span){(const uint8_t *)(uint16_t[]){0xd83d, 0xde00}, 4});
    } else if (tag == VALUE_DECIMAL) {
        buffer_add_block(out,
                         span_of_string(spell_decimal((uint32_t)bits, (uint32_t)bits, bits).text));
    } else if (tag == VALUE_SYMBOL || tag == VALUE_UNKNOWN) {
        add_random_bytes(random_below(9), out);
    } else if (tag >= VALUE_OBJECT) {
        add_random_members(tag, depth - 1, out);
    }
}

static struct buffer printed(void (*print)(struct cursor *, struct buffer *), struct span value,
                             bool *whole)
{
    struct buffer out = {0};
    struct cursor c = cursor_over(value);
    print(&c, &out);
    *whole = !c.failed && c.left == 0;
    for (size_t i = 0; i < out.size; i++)
        assert_true(out.data[i] >= ' ' && out.data[i] != 0x7f);
    return out;
}

TEST(any_value_is_valid_json_and_safe_text_even_beside_damage)
{
    for (int round = 0; round < 5000; round++) {
        struct buffer value = {0};
        add_random_value(3, &value);
        bool whole;
        struct buffer text = printed(value_add_text, buffer_span(&value), &whole);
        assert_true(whole);
        struct buffer json = printed(value_add_json, buffer_span(&value), &whole);
        json_error_t error;
        json_t *parsed =
            json_loads(buffer_text(&json), JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, &error);
        if (!whole || !parsed)
            fail_msg("%s: %s", error.text, buffer_text(&json));
        json_decref(parsed);

        struct span damaged = mutate(buffer_span(&value));
        struct buffer rest = printed(round % 2 ? value_add_text : value_add_json, damaged, &whole);
        free((void *)damaged.data);
        struct buffer *all[] = {&value, &text, &json, &rest};
        for (size_t i = 0; i < COUNT_OF(all); i++)
            buffer_free(all[i]);
    }
}

TEST(short_names_lose_only_what_comes_before_the_type)
{
    static const char *const names[][2] = {
        {"Shop.Box<Shop.Order.Line, int[,]>", "Box<Line, int[,]> {}"},
        {"A.Map<int, A.B>.Keys.Enumerator", "Map<int, B>.Keys.Enumerator {}"},
        {"A.Box<A.Map<A.B>.Node<A.C>?, A.D>", "Box<Map<B>.Node<C>?, D> {}"},
        {"Shop.Cart.{closure}", "Cart.{closure} {}"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct buffer value = {0};
        buffer_add_byte(&value, VALUE_OBJECT);
        buffer_add_block(&value, span_of_string(names[i][0]));
        buffer_add(&value, (uint8_t[]){VALUE_END, 0}, 2);
        bool whole;
        struct buffer text = printed(value_add_text, buffer_span(&value), &whole);
        assert_string_equal(buffer_text(&text), names[i][1]);
        buffer_free(&text);
        buffer_free(&value);
    }
}

static int by_size(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

TEST(percentiles_are_within_a_hundredth)
{
    static struct latencies latencies;
    for (int round = 0; round < 200; round++) {
        uint64_t durations[300];
        size_t count = 1 + random_below(COUNT_OF(durations));
        for (size_t i = 0; i < count; i++) {
            durations[i] = random_below(UINT64_C(1) << random_below(45));
            latencies_add(&latencies, durations[i], i % 3 == 0);
        }
        qsort(durations, count, sizeof(*durations), by_size);
        struct record_batch row = {.kind = RECORD_LATENCIES};
        latencies_take(&latencies, span_of_string("name"), &row);
        struct cursor c = cursor_over(buffer_span(&row.entries));
        assert_int_equal(cursor_block(&c).size, 4);
        assert_int_equal(cursor_uleb(&c), count);
        assert_int_equal(cursor_uleb(&c), (count + 2) / 3);
        static const size_t percentiles[] = {50, 90, 99};
        for (size_t i = 0; i < COUNT_OF(percentiles); i++) {
            uint64_t exact = durations[(count * percentiles[i] + 99) / 100 - 1];
            uint64_t shown = cursor_uleb(&c);
            assert_in_range(shown, exact - exact / 100, exact + exact / 100);
        }
        assert_int_equal(cursor_uleb(&c), durations[count - 1]);
        record_batch_free(&row);
        latencies_take(&latencies, span_of_string("name"), &row);
        assert_int_equal(row.entries.size, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dates_agree_with_libc),
        cmocka_unit_test(the_extremes_of_each_structure_fit),
        cmocka_unit_test(any_value_is_valid_json_and_safe_text_even_beside_damage),
        cmocka_unit_test(short_names_lose_only_what_comes_before_the_type),
        cmocka_unit_test(percentiles_are_within_a_hundredth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
