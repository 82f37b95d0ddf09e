#include "agent/requests/open_requests.h"
#include "cli/analysis/requests/latencies.h"
#include "shared/base/clock.h"
#include "shared/base/decimal_buckets.h"
#include "shared/naming/call_names.h"
#include "unit.h"

/* The caller frees the units, which have no room to spare so that any overrun is caught. */
static struct utf16 widen(const char *text)
{
    size_t length = strlen(text);
    uint16_t *units = xrealloc(NULL, length * sizeof(*units));
    for (size_t i = 0; i < length; i++)
        units[i] = (uint8_t)text[i];
    return (struct utf16){units, length};
}

/* `method` is NULL for SQL. The result is valid until the next call. */
static const char *name_of(const char *method, const char *text, bool is_mysql)
{
    static char narrow[MAX_CALL_NAME_UNITS + 1];
    struct utf16 wide = widen(text);
    struct utf16 wide_method = widen(method ? method : "");
    struct call_name name;
    if (method)
        call_name_of_http(wide_method, wide, &name);
    else
        call_name_of_sql(wide, is_mysql, &name);
    assert_true(name.length <= MAX_CALL_NAME_UNITS && name.host_end <= MAX_CALL_NAME_UNITS);
    for (size_t i = 0; i < name.length; i++)
        narrow[i] = (char)name.units[i];
    narrow[name.length] = '\0';
    free((void *)wide.units);
    free((void *)wide_method.units);
    return narrow;
}

TEST(a_statement_loses_its_literals_and_keeps_its_names)
{
    static const char *const cases[][2] = {
        {"SELECT c.\"Id\" FROM \"T1\" AS c WHERE c.x2 = @p_0", NULL},
        {"SELECT [Name] FROM t WHERE a = $1 AND b = :b", NULL},
        {"SELECT 1, -2.5e-3, .5, 0xFF FROM t", "SELECT ? FROM t"},
        {"WHERE a = 'it''s' AND b = N'x' AND c=-1", "WHERE a = ? AND b = ? AND c=?"},
        {"WHERE id IN (1, 2,3)", "WHERE id IN (?)"},
        {"VALUES (1, 'a'), (2, 'b'), (3, 'c');", "VALUES (?);"},
        {"  SELECT a -- user 7\r\n\tFROM /* 'x */ t ", "SELECT a FROM t"},
        {"SELECT $$a'b$$, x, $tag$ $$ $tag$ FROM t", "SELECT ?, x, ? FROM t"},
        {"a LIKE @p ESCAPE '\\' AND b", "a LIKE @p ESCAPE ? AND b"},
        {"a = 'x\\' secret' AND b", "a = ?"},
        {"a = 'never closed", "a = ?"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(name_of(NULL, cases[i][0], false), cases[i][cases[i][1] != NULL]);
    assert_string_equal(name_of(NULL, "SELECT `a` = \"secret\" # more", true), "SELECT `a` = ?");
}

TEST(a_url_loses_its_ids_and_its_query_and_its_password)
{
    static const char *const cases[][2] = {
        {"https://pricing:5001/rates/17?key=secret#top", "GET pricing:5001/rates/{id}"},
        {"http://user:p@ss@shop/api/v2/oauth2/token", "GET shop/api/v2/oauth2/token"},
        {"http://shop?next=/a", "GET shop/"},
        {"http://[::1]:80/o/6f9619ff-8b86-d011-b42d-00cf4fc964ff/", "GET [::1]:80/o/{id}/"},
        {"http://shop/users/ann@example.com/A1B2", "GET shop/users/{id}/{id}"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(name_of("GET", cases[i][0], false), cases[i][1]);
}

static void add_some(struct buffer *out, const char *const *pieces, size_t count, uint64_t most)
{
    for (uint64_t left = random_below(most); left > 0; left--)
        buffer_add_text(out, pieces[random_below(count)]);
}

TEST(no_part_of_a_string_literal_reaches_the_name)
{
    static const char *const code[] = {"a ", "\"it's\" ", "@p, ",    "(",
                                       ") ", "12 ",       "/* ' */", "\n"};
    static const char *const hidden[] = {"Z",  "Z",  "''", "\\\\", "\\'Z",
                                         "--", "/*", "*/", "\"",   " "};
    for (int turn = 0; turn < 5000; turn++) {
        struct buffer text = {0};
        for (int strings = 0; strings < 3; strings++) {
            add_some(&text, code, COUNT_OF(code), 5);
            buffer_add_text(&text, " '");
            add_some(&text, hidden, COUNT_OF(hidden), 6);
            buffer_add_text(&text, "' ");
        }
        assert_null(strchr(name_of(NULL, buffer_text(&text), false), 'Z'));
        buffer_free(&text);
    }
}

TEST(any_text_gives_a_name_that_fits)
{
    static const char *const pieces[] = {"'", "\"", "$", "\\", "/", "*", "-", "e", "1",
                                         ".", "?",  "@", " ",  "(", ")", ",", "#", "name"};
    for (int turn = 0; turn < 5000; turn++) {
        struct buffer text = {0};
        add_some(&text, pieces, COUNT_OF(pieces), turn % 100 ? 12 : 20000);
        name_of(NULL, buffer_text(&text), turn % 2);
        assert_null(strchr(name_of("GET", buffer_text(&text), false), '?'));
        buffer_free(&text);
    }
}

static uint64_t random_duration(void)
{
    return 100 + random_below(UINT64_C(1) << (8 + random_below(36)));
}

TEST(a_bucket_holds_its_numbers_and_round_ones_begin_one)
{
    for (int turn = 0; turn < 10000; turn++) {
        uint64_t number = random_duration();
        uint32_t bucket = decimal_bucket_holding(number);
        assert_in_range(number, decimal_bucket_lowest(bucket),
                        decimal_bucket_lowest(bucket + 1) - 1);
    }
    for (uint64_t ms = 1; ms < 100; ms++)
        assert_int_equal(decimal_bucket_lowest(decimal_bucket_holding(ms * 10 * NS_PER_MS)),
                         ms * 10 * NS_PER_MS);
    assert_int_equal(decimal_bucket_holding(UINT64_MAX), DECIMAL_BUCKETS - 1);
}

static void add_requests(struct latencies *latencies, uint64_t count, uint64_t duration,
                         uint32_t flags)
{
    latencies_count(latencies,
                    &(struct recorded_request_count){.bucket = decimal_bucket_holding(duration),
                                                     .flags = flags,
                                                     .count = count,
                                                     .longest = duration});
}

static int compare_numbers(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

TEST(percentiles_are_within_one_and_a_half_percent)
{
    for (int turn = 0; turn < 200; turn++) {
        uint64_t durations[300];
        size_t count = 1 + random_below(COUNT_OF(durations));
        struct latencies latencies = {0};
        for (size_t i = 0; i < count; i++)
            add_requests(&latencies, 1, durations[i] = random_duration(), 0);
        qsort(durations, count, sizeof(*durations), compare_numbers);
        for (unsigned percent = 1; percent <= 100; percent++) {
            uint64_t truth = durations[(count * percent + 99) / 100 - 1];
            struct cell found = latencies_percentile(&latencies, 0, percent);
            assert_in_range(found.number, truth - truth * 3 / 200 - 1, truth + truth * 3 / 200 + 1);
            assert_false(found.is_lower_bound);
        }
        latencies_free(&latencies);
    }
}

TEST(open_requests_make_only_the_percentiles_that_they_could_raise_lower_bounds)
{
    struct latencies latencies = {0};
    add_requests(&latencies, 95, NS_PER_MS, 0);
    add_requests(&latencies, 5, NS_PER_S, REQUEST_OPEN);
    assert_false(latencies_percentile(&latencies, 0, 50).is_lower_bound);
    assert_true(latencies_percentile(&latencies, 0, 99).is_lower_bound);
    assert_int_equal(latencies_percentile(&latencies, 0, 99).number, NS_PER_S);
    latencies_free(&latencies);
}

TEST(the_table_of_open_requests_agrees_with_a_plain_list)
{
    enum { KEYS = 3000 };
    static bool is_open[KEYS];
    size_t count = 0;
    assert_true(open_requests_start());
    for (int turn = 0; turn < 50000; turn++) {
        uint64_t which = random_below(KEYS);
        struct open_request request = {
            .key = hash_u64(which + 1), .span = hash_u64(which + 1 + KEYS), .start = which};
        uint64_t by_span = open_requests_key_of_span(request.span);
        assert_true(!by_span || (is_open[which] && by_span == request.key));
        struct open_request removed;
        assert_int_equal(open_requests_remove(request.key, &removed), is_open[which]);
        assert_true(is_open[which] ? removed.start == which : open_requests_add(&request));
        is_open[which] = !is_open[which];
        assert_int_equal(open_requests_key_of_span(request.span), is_open[which] ? request.key : 0);
        count = is_open[which] ? count + 1 : count - 1;
    }
    struct open_request *listed;
    assert_int_equal(open_requests_list(&listed), count);
    for (uint64_t key = 1; key / 2 < MAX_OPEN_REQUESTS; key++)
        count += open_requests_add(&(struct open_request){.key = key << 32});
    assert_int_equal(count, MAX_OPEN_REQUESTS);
    open_requests_stop();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_statement_loses_its_literals_and_keeps_its_names),
        cmocka_unit_test(a_url_loses_its_ids_and_its_query_and_its_password),
        cmocka_unit_test(no_part_of_a_string_literal_reaches_the_name),
        cmocka_unit_test(any_text_gives_a_name_that_fits),
        cmocka_unit_test(a_bucket_holds_its_numbers_and_round_ones_begin_one),
        cmocka_unit_test(percentiles_are_within_one_and_a_half_percent),
        cmocka_unit_test(
            open_requests_make_only_the_percentiles_that_they_could_raise_lower_bounds),
        cmocka_unit_test(the_table_of_open_requests_agrees_with_a_plain_list),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
