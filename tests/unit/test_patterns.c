#include "shared/naming/name_pattern.h"
#include "shared/naming/runtime_names.h"
#include "unit.h"

#define ANY_OF(array) ((array)[random_below(COUNT_OF(array))])

static void expect(bool wanted, const char *pattern, const char *name, enum name_kind kind)
{
    if (name_matches(pattern, name, kind) != wanted)
        fail_msg("`%s` should %smatch `%s`", pattern, wanted ? "" : "not ", name);
}

/* The page's search is tested with the same file. */
TEST(each_spelling_means_what_the_table_says)
{
    struct buffer table = read_fixture(TEST_DATA "/patterns.tsv");
    char *rest = strchr((char *)table.data, '\n') + 1;
    while (*rest) {
        const char *pattern = strsep(&rest, "\t");
        const char *name = strsep(&rest, "\t");
        const char *verdict = strsep(&rest, "\n");
        expect(strcmp(verdict, "yes") == 0, pattern, name, NAME_OF_INSTANCE);
        expect(strcmp(verdict, "no") != 0, pattern, name, NAME_AS_DECLARED);
    }
    buffer_free(&table);
    expect(true, "Odd.a\\x3bb\\x1b", "Shop.Odd.a;b\x1b", NAME_OF_INSTANCE);
}

enum { CSHARP, BASIC, FSHARP, TO_STRING, FULL_NAME, SPELLINGS };

/* One type in every spelling. */
struct spellings {
    struct buffer as[SPELLINGS];
};

static void add_each(struct spellings *type, const char *const texts[SPELLINGS])
{
    for (size_t i = 0; i < SPELLINGS; i++)
        buffer_add_text(&type->as[i], texts[i]);
}

#define ADD(type, ...) add_each(type, (const char *const[SPELLINGS]){__VA_ARGS__})

static void add_random_type(struct spellings *type, unsigned depth)
{
    static const char *const leaves[][SPELLINGS] = {
        {"int", "Integer", "int32", "System.Int32", "System.Int32"},
        {"string", "String", "string", "System.String", "System.String"},
        {"object", "Object", "obj", "System.Object", "System.Object"},
        {"long?", "Long?", "Nullable<int64>", "System.Nullable`1[System.Int64]",
         "System.Nullable`1[[System.Int64, Lib]]"},
        {"Item", "Shop.Item", "Item", "Shop.Item", "Shop.Item"},
        {"Cart.Line", "Line", "Shop.Cart.Line", "Shop.Cart+Line", "Shop.Cart+Line"},
    };
    uint64_t shape = depth < 4 ? random_below(depth ? 6 : 3) : 3;
    if (shape == 0) {
        ADD(type, "Repo<", "Repo(Of ", "Shop.Repo<", "Shop.Repo`1[", "Shop.Repo`1[[");
        add_random_type(type, depth + 1);
        ADD(type, ">", ")", ">", "]", ", Shop, Version=1.0.0.0]]");
    } else if (shape == 1) {
        ADD(type, "Map<", "Map(Of ", "Map<", "Shop.Map`2+Node`1[", "Shop.Map`2+Node`1[[");
        add_random_type(type, depth + 1);
        ADD(type, ",", ", ", ", ", ",", ", Shop],[");
        add_random_type(type, depth + 1);
        ADD(type, ">.Node<", ").Node(Of ", ">.Node<", ",", ", Shop],[");
        add_random_type(type, depth + 1);
        ADD(type, ">", ")", ">", "]", ", Shop]]");
    } else if (shape == 2) {
        ADD(type, "(", "(", "ValueTuple<", "System.ValueTuple`2[", "System.ValueTuple`2[[");
        add_random_type(type, depth + 1);
        ADD(type, " First, ", ", ", ",", ",", ", Lib],[");
        add_random_type(type, depth + 1);
        ADD(type, ")", ")", ">", "]", ", Lib]]");
    } else {
        add_each(type, ANY_OF(leaves));
    }
    if (depth && random_below(4) == 0)
        ADD(type, "[]", "()", "[]", "[]", "[]");
}

static void free_spellings(struct spellings *type)
{
    for (size_t i = 0; i < SPELLINGS; i++)
        buffer_free(&type->as[i]);
}

TEST(every_spelling_of_a_type_names_it_and_no_other)
{
    struct buffer previous = {0};
    for (int round = 0; round < 3000; round++) {
        struct spellings type = {0};
        struct buffer ours = {0};
        add_random_type(&type, 0);
        name_respell(buffer_span(&type.as[TO_STRING]), (struct span){0}, &ours);
        bool repeats = span_equal(buffer_span(&ours), buffer_span(&previous));
        expect(true, buffer_text(&ours), buffer_text(&ours), NAME_OF_INSTANCE);
        for (size_t i = 0; i < SPELLINGS; i++) {
            expect(true, buffer_text(&type.as[i]), buffer_text(&ours), NAME_OF_INSTANCE);
            expect(repeats, buffer_text(&type.as[i]), buffer_text(&previous), NAME_OF_INSTANCE);
        }
        free_spellings(&type);
        buffer_free(&previous);
        previous = ours;
    }
    buffer_free(&previous);
}

static void add_noise(struct buffer *out)
{
    static const char *const pieces[] = {
        "a",  "Cart", "T",   ".",   ".",    "+",    "<",    ">",   "[",        "]",   "(",
        ")",  ",",    " ",   "`1",  "``",   "*",    "?",    "&",   ":",        "!",   "\\",
        "@1", "d__",  "b__", "at ", "new ", "(Of ", " As ", "<>c", "operator", "get", "_Lambda$__",
    };
    for (uint64_t count = random_below(14); count > 0; count--)
        buffer_add_text(out, ANY_OF(pieces));
}

TEST(any_text_is_safe_and_still_matches_itself)
{
    for (int round = 0; round < 40000; round++) {
        struct buffer texts[2] = {0};
        add_noise(&texts[0]);
        for (int repeats = round % 400 ? 0 : 8; repeats > 0; repeats--) {
            char *copy = xstrdup(buffer_text(&texts[0]));
            buffer_add_text(&texts[0], copy);
            free(copy);
        }
        add_noise(&texts[1]);
        const char *pattern = buffer_text(&texts[0]);
        name_matches(pattern, buffer_text(&texts[1]), NAME_AS_DECLARED);
        name_matches(buffer_text(&texts[1]), pattern, NAME_OF_INSTANCE);
        name_is_of_line(pattern);
        if (*pattern)
            expect(true, pattern, pattern, NAME_OF_INSTANCE);
        buffer_free(&texts[0]);
        buffer_free(&texts[1]);
    }
}

TEST(a_line_is_told_from_a_method)
{
    const char *lines[] = {"Cart.cs:42", "/src/My Shop (old)/Cart.vb:7", "Cart.cs:x", "Cart.cs:"};
    const char *methods[] = {"Cart.Total", "Shop.Cart::Total", "Cart.total (count: int)",
                             "Cart.Total (Cart.cs:42)", "at Cart.Total() in /src/Cart.cs:line 42"};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        assert_true(name_is_of_line(lines[i]));
    for (size_t i = 0; i < COUNT_OF(methods); i++)
        assert_false(name_is_of_line(methods[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_spelling_means_what_the_table_says),
        cmocka_unit_test(every_spelling_of_a_type_names_it_and_no_other),
        cmocka_unit_test(any_text_is_safe_and_still_matches_itself),
        cmocka_unit_test(a_line_is_told_from_a_method),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
