#include "cli/analysis/route_pattern.h"
#include "cli/analysis/trace_id.h"
#include "unit.h"

#include <ctype.h>

static const char *const routes[] = {
    "GET /",                           /* a */
    "GET /orders",                     /* b */
    "POST /orders",                    /* c */
    "GET /orders/{id:int}",            /* d */
    "PUT /orders/{id:int}",            /* e */
    "GET /orders/new",                 /* f */
    "GET /orders/{key:guid}",          /* g */
    "GET /Home/About/{id?}",           /* h */
    "GET /files/{**path}",             /* i */
    "GET /files/{name}.{extension}",   /* j */
    "GET /users/{name}/cart",          /* k */
    "GET /users/me/{page}",            /* l */
    "GET /codes/{c:regex(^a/b?$)}/go", /* m */
    "Invoices.Send",                   /* n */
    "orders process",                  /* o */
    NOT_ROUTED,                        /* p */
    NO_REQUEST,                        /* q */
};

TEST(each_pattern_means_these_routes)
{
    static const char *const cases[][2] = {
        {"/", "a"},
        {"http://localhost:5000", "a"},
        {"/orders", "bc"},
        {"Orders/", "bc"},
        {"post  /ORDERS", "c"},
        {"* /orders", "bc"},
        {"/orders/{id:int}", "de"},
        {"/orders/{id}", "deg"},
        {"PUT /orders/{orderId}", "e"},
        {"/orders/42", "de"},
        {"GET /orders/42?expand=lines#top", "d"},
        {"/orders/new", "f"},
        {"/orders/6f9619ff-8b86-d011-b42d-00cf4fc964ff", "g"},
        {"/orders/old", ""},
        {"/orders/42/lines", ""},
        {"DELETE /orders/42", ""},
        {"/orders/*", "defg"},
        {"~/home/about", "h"},
        {"/home/about/3", "h"},
        {"/files/a.txt", "j"},
        {"/files/a/b.txt", "i"},
        {"GET /files/{**path}", "i"},
        {"/users/me/cart", "?kl"},
        {"/codes/x/go", "m"},
        {"invoices.*", "n"},
        {"Orders Process", "o"},
        {"[Not Routed]", "p"},
        {"no request", "q"},
        {"*", "abcdefghijklmnop"},
    };
    for (size_t n = 0; n < COUNT_OF(cases); n++) {
        bool matches[COUNT_OF(routes)];
        enum route_match match =
            route_pattern_match(cases[n][0], routes, COUNT_OF(routes), matches);
        struct buffer found = {0};
        buffer_add_text(&found, match == ROUTE_IS_AMBIGUOUS ? "?" : "");
        for (size_t i = 0; i < COUNT_OF(routes); i++)
            buffer_add(&found, &(char){(char)('a' + i)}, matches[i]);
        if (strcmp(buffer_text(&found), cases[n][1]) != 0 ||
            (match == ROUTE_MATCHES_NONE) != !found.size)
            fail_msg("`%s` means `%s`, not `%s`", cases[n][0], cases[n][1], buffer_text(&found));
        buffer_free(&found);
    }
}

static char *random_text(void)
{
    static const char *const pieces[] = {"GET", " ", "/", "{",    "}", "*",       "?",  ":", "int",
                                         "a",   "=", "~", "\xff", "#", "http://", "\t", "{*"};
    struct buffer text = {0};
    for (uint64_t count = random_below(10); count > 0; count--)
        buffer_add_text(&text, pieces[random_below(COUNT_OF(pieces))]);
    return buffer_take(&text);
}

TEST(any_text_is_safe_and_names_itself_in_either_case)
{
    for (int round = 0; round < 20000; round++) {
        char *route = random_text();
        char *pattern = random_text();
        bool matches;
        enum route_match match = route_pattern_match(pattern, &(const char *){route}, 1, &matches);
        assert_int_equal(match, matches ? ROUTE_MATCHES : ROUTE_MATCHES_NONE);
        assert_true(route_pattern_distance(pattern, route) <= strlen(pattern));
        char *shouted = xstrdup(route);
        for (char *at = shouted; *at; at++)
            *at = (char)toupper((unsigned char)*at);
        assert_int_equal(route_pattern_match(shouted, &(const char *){route}, 1, &matches),
                         ROUTE_MATCHES);
        free(shouted);
        free(pattern);
        free(route);
    }
}

TEST(a_trace_id_is_read_back_from_each_form_and_from_no_part_of_one)
{
    for (int round = 0; round < 300; round++) {
        struct trace_ids ids = {.trace_high = random_below(2) * random_below(UINT64_MAX),
                                .trace_low = 1 + random_below(UINT64_MAX)};
        struct id_text id = trace_id_text(ids);
        const char *t = id.text;
        char *forms[] = {xformat(" %s", t),
                         xformat("%.8s-%.4s-%.4s-%.4s-%s", t, t + 8, t + 12, t + 16, t + 20),
                         xformat("Traceparent: 00-%s-00f067aa0ba902b7-01", t)};
        for (size_t i = 0; i < COUNT_OF(forms); i++) {
            struct trace_ids read;
            size_t place = random_below(strlen(forms[i]));
            forms[i][place] = (char)toupper(forms[i][place]);
            assert_true(trace_id_parse(forms[i], &read) && is_same_trace(read, ids));
            forms[i][place] = random_below(2) ? 'g' : 0;
            assert_false(trace_id_parse(forms[i], &read));
            free(forms[i]);
        }
    }
    assert_false(trace_id_parse("00000000000000000000000000000000", &(struct trace_ids){0}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_pattern_means_these_routes),
        cmocka_unit_test(any_text_is_safe_and_names_itself_in_either_case),
        cmocka_unit_test(a_trace_id_is_read_back_from_each_form_and_from_no_part_of_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
