/* Generic names as the terminal shows them. */
#include "cli/export/short_names.h"
#include "unit.h"

static void assert_shortens(const char *text, const char *expected)
{
    char *shortened = short_names_in(text);
    assert_string_equal(shortened, expected);
    free(shortened);
}

TEST(short_lists_and_other_angle_brackets_stay)
{
    const char *const texts[] = {
        "", "Shop.Box<Shop.Item>.Open", "Program.<Main>$", "operator<",
        "a < b, and the rest of this line is longer than any list that stays whole > c"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_shortens(texts[i], texts[i]);
}

TEST(a_long_list_loses_its_namespaces)
{
    assert_shortens(
        "Shop.Index<System.Collections.Generic.List<Shop.Orders.Line>, Shop.Orders.Key>.Add",
        "Shop.Index<List<Line>, Key>.Add");
}

static void add_random_list(struct buffer *out, unsigned depth)
{
    buffer_add_text(out, "<");
    for (uint64_t left = 1 + random_below(4); left-- > 0;) {
        buffer_add_text(out, random_below(2) ? "Shop.Storage.Allocator" : "Größe");
        if (depth && random_below(2))
            add_random_list(out, depth - 1);
        buffer_add_text(out, left ? ", " : ">");
    }
}

TEST(any_name_becomes_short_and_keeps_its_type_and_method)
{
    for (int round = 0; round < 2000; round++) {
        struct buffer name = {0};
        buffer_add_text(&name, "Shop.Store");
        add_random_list(&name, 5);
        buffer_add_text(&name, ".Read");
        char *shortened = short_names_in(buffer_text(&name));
        assert_in_range(strlen(shortened), 1, strlen("Shop.Store.Read") + 60);
        assert_true(span_starts_with(span_of_string(shortened), "Shop.Store<"));
        assert_true(span_ends_with(span_of_string(shortened), ">.Read"));
        int open = 0;
        for (const char *at = shortened; *at; at++)
            open += (*at == '<') - (*at == '>');
        assert_int_equal(open, 0);
        assert_shortens(shortened, shortened);
        free(shortened);
        buffer_free(&name);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_lists_and_other_angle_brackets_stay),
        cmocka_unit_test(a_long_list_loses_its_namespaces),
        cmocka_unit_test(any_name_becomes_short_and_keeps_its_type_and_method),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
