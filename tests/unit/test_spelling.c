#include "shared/naming/lambda_numbers.h"
#include "shared/naming/runtime_names.h"
#include "shared/naming/spelling.h"
#include "unit.h"

/* Lists are written here with `/` for the NUL that ends each item. */
static struct span list(const char *items, char *storage)
{
    size_t size = strlen(items);
    for (size_t i = 0; i < size; i++)
        storage[i] = (char)(items[i] == '/' ? 0 : items[i]);
    return (struct span){(const uint8_t *)storage, size};
}

static char *spell(const char *nesting, const char *type_arguments, const char *method,
                   const char *method_arguments)
{
    char storage[3][128];
    struct buffer out = {0};
    struct type_name type = {list(nesting, storage[0]), list(type_arguments, storage[1])};
    if (method)
        spell_method(type, span_of_string(method), list(method_arguments, storage[2]), &out);
    else
        spell_type(type, &out);
    return buffer_take(&out);
}

TEST(names_read_as_they_were_written)
{
    static const char *const cases[][5] = {
        {"Shop.Cart/", "", "Total", "", "Shop.Cart.Total"},
        {"Program/", "", "<Main>$", "", "Program.Main"},
        {"Program/<<Main>$>d__0/", "", "MoveNext", "", "Program.Main"},
        {"Program/", "", "<<Main>$>g__Local|0_1", "", "Program.Main.Local"},
        {"A.Map`2/Node`1/", "int/V/long/", "Get", "byte/", "A.Map<int, V>.Node<long>.Get<byte>"},
        {"A.Box`1/<Fill>d__3`1/", "int/long/", "MoveNext", "", "A.Box<int>.Fill<long>"},
        {"A.B/<Items>d__1/", "", "<>m__Finally1", "", "A.B.Items"},
        {"A.B/<>c/", "", "<Sort>b__2_0", "", "A.B.Sort.{lambda}"},
        {"A.B/<>c__DisplayClass2_0`1/", "int/", "<Sort>b__0", "", "A.B.Sort<int>.{lambda}"},
        {"A.B/<>c/<<Run>b__0_0>d/", "", "MoveNext", "", "A.B.Run.{lambda}"},
        {"A.B/<<Run>g__Step_2|0_0>d/", "", "MoveNext", "", "A.B.Run.Step_2"},
        {"A.B/<>c/", "", "<.ctor>b__1_0", "", "A.B..ctor.{lambda}"},
        {"A.B/<>c/", "", ".cctor", "", "A.B.{closure}..cctor"},
        {"A.B/<A-IList<T>-Walk>d__5/", "", "MoveNext", "", "A.B.A.IList<T>.Walk"},
        {"A.<Words>F0A1B__Local/", "", "Go", "", "A.Local.Go"},
        {"<>f__AnonymousType0`1/", "int/", "Equals", "", "<>f__AnonymousType0<int>.Equals"},
        {"<PrivateImplementationDetails>/", "", "Hash", "", "<PrivateImplementationDetails>.Hash"},
        {"System.Int32/", "", "Parse", "", "System.Int32.Parse"},
        {"System.Int32/", "", NULL, "", "int"},
        {"System.Nullable`1/", "long/", NULL, "", "long?"},
        {"A.B/<Fill>d__3/", "", NULL, "", "A.B.Fill"},
        {"A.B/VB$StateMachine_17_Sum_Of`1/", "int/", "MoveNext", "", "A.B.Sum_Of<int>"},
        {"A.B/_Closure$__24-0/", "", "_Lambda$__1", "", "A.B.{lambda}"},
        {"A.B/_Closure$__/VB$StateMachine___Lambda$__24-3/", "", "MoveNext", "", "A.B.{lambda}"},
        {"A.B/_Closure$__24-0/", "", NULL, "", "A.B.{closure}"},
        {"A.B/total@9/", "", "MoveNext", "", "A.B.total"},
        {"A.B/items@34-2/", "int/", "GenerateNext", "", "A.B.items<int>"},
        {"A.B/later@30-1/", "", "Invoke", "", "A.B.later.{lambda}"},
        {"A.B/Pipe #1 stage #1 at line 42@42/", "", "Invoke", "", "A.B.{lambda}"},
        {"A.B/", "", "walk@39", "", "A.B.walk"},
        {"<StartupCode$App>.$A.B/", "", "main@", "", "A.B.main"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *name = spell(cases[i][0], cases[i][1], cases[i][2], cases[i][3]);
        assert_string_equal(name, cases[i][4]);
        free(name);
    }
}

static void random_name(char *out)
{
    static const char alphabet[] = "<<>>__|`19.-bcdgF$/";
    size_t size = random_below(30);
    for (size_t i = 0; i < size; i++)
        out[i] = alphabet[random_below(sizeof(alphabet) - 1)];
    out[size] = 0;
}

TEST(obfuscated_names_stay_bounded)
{
    for (int round = 0; round < 30000; round++) {
        char parts[4][32];
        for (size_t i = 0; i < 4; i++)
            random_name(parts[i]);
        char *name = spell(parts[0], parts[1], round % 4 ? parts[2] : NULL, parts[3]);
        assert_true(strlen(name) < 400);
        free(name);
    }
}

/* A space stands for the NUL between a type and its method. */
static char *respell(const char *name)
{
    size_t length = strlen(name);
    uint16_t *units = xcalloc(length + 1, sizeof(*units));
    for (size_t i = 0; i < length; i++)
        units[i] = name[i] == ' ' ? 0 : (uint8_t)name[i];
    struct buffer out = {0};
    name_from_runtime(units, length, &out);
    free(units);
    return buffer_take(&out);
}

TEST(names_from_events_are_respelled)
{
    const char *const cases[][2] = {
        {"System.Int32[]", "int[]"},
        {"System.Int32[,][]", "int[][,]"},
        {"System.Byte*", "byte*"},
        {"Shop.Box`1[System.Void(System.Int32&,Shop.A+B)[]]",
         "Shop.Box<delegate*<int&, Shop.A.B, void>[]>"},
        {"<Total>d__3", "Total"},
        {"<>c__DisplayClass1_0[]", "{closure}[]"},
        {"Shop.Box`1+Lid[System.String[]]", "Shop.Box<string[]>.Lid"},
        {"Shop.Pair`2<System.__Canon,System.Nullable`1<System.Int64>>", "Shop.Pair<T, long?>"},
        {"Shop.Cart+<Total>d__3", "Shop.Cart.Total"},
        {"Shop.Box`1+<>c<System.Int32>", "Shop.Box<int>.{closure}"},
        {"Shop.Box`1[System.Int32] Open", "Shop.Box<int>.Open"},
        {"Shop.Cart+<>c <Total>b__0_0", "Shop.Cart.Total.{lambda}"},
        {"Shop.Box`1[Broken Open", "Shop.Box`1[Broken.Open"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *spelled = respell(cases[i][0]);
        assert_string_equal(spelled, cases[i][1]);
        free(spelled);
    }
}

TEST(no_name_from_an_event_loses_its_last_letter)
{
    for (int round = 0; round < 50000; round++) {
        char name[64] = {0};
        size_t length = random_below(sizeof(name) - 3);
        for (size_t i = 0; i < length; i++)
            name[i] = "ab.+`1[]<>,*&()\\"[random_below(16)];
        memcpy(name + length, " Z", 3);
        char *spelled = respell(name);
        assert_non_null(strchr(spelled, 'Z'));
        free(spelled);
    }
}

TEST(removing_numbers_leaves_one_lambda_for_each_run)
{
    static const char *const between[] = {"Cart.Total.", ">.Run.", ", A.B.", ".{invoker}."};
    for (int round = 0; round < 2000; round++) {
        struct buffer numbered = {0};
        struct buffer expected = {0};
        struct buffer plain = {0};
        uint64_t runs = random_below(4);
        for (uint64_t run = 0; run < runs; run++) {
            const char *text = between[random_below(COUNT_OF(between))];
            buffer_add_format(&expected, "%s{lambda}", text);
            buffer_add_format(&numbered, "%s{lambda#%d}", text, 1 + (int)random_below(300));
            for (uint64_t nested = random_below(3); nested > 0; nested--)
                buffer_add_format(&numbered, ".{lambda#%d}", 1 + (int)random_below(12));
        }
        assert_int_equal(lambda_numbers_remove(buffer_text(&numbered), &plain), runs > 0);
        assert_string_equal(buffer_text(&plain), buffer_text(&expected));
        buffer_free(&numbered);
        buffer_free(&expected);
        buffer_free(&plain);
    }
}

TEST(only_a_known_generator_s_method_loses_its_number)
{
    static const char *const cases[][2] = {
        {"lambda_method125", "lambda_method"},
        {"lambda_method", "lambda_method"},
        {"lambda_method1x", "lambda_method1x"},
        {"Deserialize12", "Deserialize12"},
        {"Regex222_Scan", "Regex_Scan"},
        {"Regex7_TryMatchAtCurrentPosition", "Regex_TryMatchAtCurrentPosition"},
        {"RegexCache_Scan", "RegexCache_Scan"},
        {"Deserialize0f8fad5b-d9cb-469f-a165-70867728950e", "Deserialize"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct buffer spelled = {0};
        spell_dynamic_method(span_of_string(cases[i][0]), &spelled);
        assert_string_equal(buffer_text(&spelled), cases[i][1]);
        buffer_free(&spelled);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_read_as_they_were_written),
        cmocka_unit_test(obfuscated_names_stay_bounded),
        cmocka_unit_test(names_from_events_are_respelled),
        cmocka_unit_test(no_name_from_an_event_loses_its_last_letter),
        cmocka_unit_test(removing_numbers_leaves_one_lambda_for_each_run),
        cmocka_unit_test(only_a_known_generator_s_method_loses_its_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
