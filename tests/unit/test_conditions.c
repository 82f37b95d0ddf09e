#include "shared/values/condition.h"
#include "unit.h"

enum { VARIABLES = 4 };

/* The variables are `a` to `d`. Any other path is named by nothing. */
struct variables {
    struct operand_resolver resolver;
    const struct condition *condition;
    int64_t values[VARIABLES];
    unsigned later; /* a bit for each that has no value yet */
};

static void look_up(struct operand_resolver *resolver, size_t operand, struct scalar *value,
                    __attribute__((unused)) struct scalar_storage *room)
{
    struct variables *variables = (struct variables *)resolver;
    struct span name = variables->condition->operands[operand].steps->name;
    size_t index = name.size == 1 ? (size_t)(*name.data - 'a') : VARIABLES;
    if (index >= VARIABLES)
        *value = (struct scalar){.kind = SCALAR_UNNAMED};
    else if (variables->later >> index & 1)
        *value = (struct scalar){.kind = SCALAR_LATER};
    else
        *value = (struct scalar){.kind = SCALAR_NUMBER, .number = variables->values[index]};
}

static bool add_comparison(const int64_t *values, struct buffer *out)
{
    static const char *const signs[] = {"==", "!=", "<", "<=", ">", ">="};
    size_t variable = random_below(VARIABLES);
    size_t sign = random_below(COUNT_OF(signs));
    int64_t a = values[variable];
    int64_t b = (int64_t)random_below(7) - 3;
    buffer_add_format(out, "%c %s%d", (char)('a' + variable), signs[sign], (int)b);
    const bool truths[] = {a == b, a != b, (a < b), a <= b, (a > b), a >= b};
    return truths[sign];
}

/* Writes a random condition with no more brackets than C# needs, and returns its truth. */
static bool add_condition(const int64_t *values, unsigned depth, bool within_and,
                          struct buffer *out)
{
    uint64_t form = depth ? random_below(4) : 0;
    if (form == 0)
        return add_comparison(values, out);
    if (form == 1) {
        buffer_add_text(out, "!(");
        bool inner = add_condition(values, depth - 1, false, out);
        buffer_add_text(out, ")");
        return !inner;
    }
    bool is_and = form == 2;
    buffer_add_text(out, within_and && !is_and ? "(" : "");
    bool left = add_condition(values, depth - 1, is_and, out);
    buffer_add_text(out, is_and ? " && " : "||");
    bool right = add_condition(values, depth - 1, is_and, out);
    buffer_add_text(out, within_and && !is_and ? ")" : "");
    return is_and ? left && right : left || right;
}

TEST(conditions_agree_with_c_even_when_values_come_late)
{
    static struct condition condition;
    for (int round = 0; round < 5000; round++) {
        struct variables variables = {
            {look_up, {0}}, &condition, {0}, (unsigned)random_below(1 << VARIABLES)};
        for (size_t i = 0; i < VARIABLES; i++)
            variables.values[i] = (int64_t)random_below(7) - 3;
        struct buffer text = {0};
        enum truth expected =
            add_condition(variables.values, 4, false, &text) ? TRUTH_YES : TRUTH_NO;
        size_t place;
        assert_null(condition_parse(&condition, buffer_span(&text), &place));

        struct condition_memory memory = {0};
        enum truth early = condition_evaluate(&condition, &memory, &variables.resolver);
        assert_true(early == expected || (early == TRUTH_LATER && variables.later));
        variables.later = 0;
        assert_int_equal(condition_evaluate(&condition, &memory, &variables.resolver), expected);
        assert_int_equal(variables.resolver.fault.size, 0);
        buffer_free(&text);
    }
}

TEST(a_settled_comparison_keeps_its_truth)
{
    static struct condition condition;
    size_t place;
    assert_null(condition_parse(&condition, span_of_string("a == 1 && b == 2"), &place));
    struct variables variables = {{look_up, {0}}, &condition, {1, 0}, 2};
    struct condition_memory memory = {0};
    assert_int_equal(condition_evaluate(&condition, &memory, &variables.resolver), TRUTH_LATER);
    variables = (struct variables){{look_up, {0}}, &condition, {9, 2}, 0};
    assert_int_equal(condition_evaluate(&condition, &memory, &variables.resolver), TRUTH_YES);
}

TEST(literals_read_as_in_csharp)
{
    static const char *const true_ones[] = {
        "1_000 == 1e3",   "0x10 == 16",   "18446744073709551615 > 18446744073709551614",
        "-1.5m < -1",     "'a' == 97",    "\"\\u00e9\\n\" == \"\xc3\xa9\\n\"",
        "\"ab\" < \"b\"", "null == null", "true != false",
    };
    static struct condition condition;
    for (size_t i = 0; i < COUNT_OF(true_ones); i++) {
        size_t place;
        struct variables variables = {{look_up, {0}}, &condition, {0}, 0};
        if (condition_parse(&condition, span_of_string(true_ones[i]), &place) ||
            condition_evaluate(&condition, &(struct condition_memory){0}, &variables.resolver) !=
                TRUTH_YES)
            fail_msg("%s", true_ones[i]);
    }
}

TEST(conditions_that_are_too_large_are_refused)
{
    static const char *const parts[][2] = {
        {"(", "a"}, {"!", "a"}, {"a || ", "a"}, {"a.", "a"}, {"x", " == 1"}};
    static struct condition condition;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        struct buffer text = {0};
        while (text.size < (*parts[i][0] == 'x' ? 2 * MAX_CONDITION_SIZE : MAX_CONDITION_SIZE - 20))
            buffer_add_text(&text, parts[i][0]);
        buffer_add_text(&text, parts[i][1]);
        size_t place;
        assert_non_null(condition_parse(&condition, buffer_span(&text), &place));
        buffer_free(&text);
    }
}

TEST(damaged_conditions_are_refused_or_evaluated)
{
    struct span original =
        span_of_string("!(a.b[12].c >= -1.5e3m) && (b.Contains(\"x\\u0041\xc3\xa9\") || c != 'q') "
                       "|| d == Status.Paid");
    static struct condition condition;
    size_t accepted = 0;
    for (int round = 0; round < 20000; round++) {
        struct span text = mutate(original);
        struct variables variables = {{look_up, {0}}, &condition, {0}, 0};
        size_t place = 0;
        if (condition_parse(&condition, text, &place)) {
            assert_true(place <= text.size);
        } else {
            assert_int_not_equal(
                condition_evaluate(&condition, &(struct condition_memory){0}, &variables.resolver),
                TRUTH_LATER);
            accepted++;
        }
        buffer_free(&variables.resolver.fault);
        free((void *)text.data);
    }
    assert_in_range(accepted, 100, 19000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(conditions_agree_with_c_even_when_values_come_late),
        cmocka_unit_test(a_settled_comparison_keeps_its_truth),
        cmocka_unit_test(literals_read_as_in_csharp),
        cmocka_unit_test(conditions_that_are_too_large_are_refused),
        cmocka_unit_test(damaged_conditions_are_refused_or_evaluated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
