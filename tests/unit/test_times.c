#include "cli/commands/time_text.h"
#include "cli/support/text.h"
#include "shared/base/clock.h"
#include "unit.h"

/* 2026-03-01T14:30:00Z, and a zone that is an hour ahead until 29 March. */
#define AFTERNOON_NS (UINT64_C(1772375400) * NS_PER_S)
#define ZONE "CET-1CEST,M3.5.0,M10.5.0/3"

TEST(lengths_have_several_spellings)
{
    static const struct {
        const char *text;
        uint64_t ms;
    } good[] = {{"30", 30000},         {"30s", 30000},
                {"1.5m", 90000},       {"00:00:30", 30000},
                {"01:30", 90000},      {"250ms", 250},
                {"2h", 7200000},       {"01:00:00:00", 86400000},
                {".5", 500},           {"1m30s", 90000},
                {"1m30", 90000},       {"5min", 300000},
                {"5 Minutes", 300000}, {"1h 30m", 5400000},
                {"PT1M30S", 90000},    {"2000\u00b5s", 2},
                {"1w", 604800000},     {"1.02:00:00", 93600000},
                {"00:00:01.5", 1500}};
    static const char *const bad[] = {
        "",    "s",   "-1",    "1e3",    "inf",       "0x10",   "1,5",  "1x",
        "1:",  ":1",  "1.2.3", "1:2s",   "1:2:3:4:5", "30s1m",  "1m1m", "14h30",
        "1 2", "1m ", "1 ",    "1.5:30", "1:2.5:3",   "1month", "PT",   "99999999999999999999"};
    uint64_t ns;
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        assert_true(parse_time(good[i].text, &ns));
        assert_int_equal(ns, good[i].ms * NS_PER_MS);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(parse_time(bad[i], &ns));
}

TEST(what_reports_print_is_read_back)
{
    for (int round = 0; round < 2000; round++) {
        uint64_t ns;
        struct moment moment;
        uint64_t length = (1 + random_below(1000000)) * NS_PER_S;
        assert_true(parse_time(format_period(length).text, &ns));
        assert_int_equal(ns, length);
        assert_true(parse_time(format_duration(length / 1000000).text, &ns));
        assert_in_range(ns, length / 1100000, length / 900000);
        assert_true(parse_moment(format_date(AFTERNOON_NS + 100 * length).text, &moment));
        assert_int_equal(moment.ns, AFTERNOON_NS + 100 * length);
    }
}

TEST(dates_have_several_spellings)
{
    static const char *const good[] = {"2026-03-01T15:30",
                                       "2026-03-01 15:30:00",
                                       "2026/3/1 3:30 PM",
                                       "2026-03-01t14:30z",
                                       "2026-03-01T14:30:00.000000Z",
                                       "2026-03-01 14:30:00,000 UTC",
                                       "2026-03-01T09:30-05:00",
                                       "2026-03-01T20:00+0530",
                                       "2026-03-01 16:30 GMT+2",
                                       "20260301-153000",
                                       "20260301T143000Z",
                                       "20260301T143000.000Z-42",
                                       "profiles/shop-20260301T143000.000Z-42.corscope",
                                       "1772375400",
                                       "@1772375400",
                                       "1772375400000"};
    static const char *const bad[] = {"2026-02-30",
                                      "2026-13-01",
                                      "01/03/2026",
                                      "2026-03-01T25:00",
                                      "2026-03-01T",
                                      "2026-03-01T14:30 CET",
                                      "2026-03-29T02:30",
                                      "2026-10-25T02:30",
                                      "13pm",
                                      "14:30+",
                                      "ago",
                                      "now-"};
    struct moment moment;
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        assert_true(parse_moment(good[i], &moment));
        assert_int_equal(moment.kind, MOMENT_DATE);
        assert_int_equal(moment.ns, AFTERNOON_NS);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(parse_moment(bad[i], &moment));
    assert_true(parse_moment("2026-03-01", &moment));
    assert_int_equal(moment.ns, AFTERNOON_NS - 930 * (60 * NS_PER_S));

    uint64_t before = clock_ns(CLOCK_REALTIME);
    assert_true(parse_moment("10 min ago", &moment));
    assert_in_range(moment.ns + 600 * NS_PER_S, before, clock_ns(CLOCK_REALTIME));
}

TEST(a_time_of_day_is_found_in_the_recording_or_refused)
{
    enum { HOUR = 3600, REFUSED = 1 };
    /* In seconds from 15:30 local time. */
    static const struct {
        int64_t start, length;
        const char *from, *to;
        int64_t end;
    } cases[] = {
        {0, HOUR, NULL, "15:40", 600},
        {0, HOUR, NULL, "15:40:05", 605},
        {0, HOUR, NULL, "3:40pm", 600},
        {0, HOUR, NULL, "14:40Z", 600},
        {0, HOUR, NULL, "17:00", 5400},
        {0, 10, NULL, "20:00", 16200},
        {0, HOUR, NULL, "00:00:30", 30},
        {0, 10, NULL, "00:00:30", 30},
        {0, HOUR, NULL, "0:45", 45},
        {0, HOUR, NULL, "90:00", 5400},
        {0, HOUR, NULL, "+15:40", 940},
        {0, 3L * HOUR, NULL, "01:30:00", 5400},
        {0, HOUR, NULL, "06:03", REFUSED},
        {0, 10, NULL, "14:30:05", REFUSED},
        {0, 20L * HOUR, NULL, "15:40:00", REFUSED},
        {0, 20L * HOUR, NULL, "00:00:30", REFUSED},
        {0, 20L * HOUR, NULL, "T00:00:30", 30630},
        {0, 48L * HOUR, NULL, "15:40", REFUSED},
        {0, 48L * HOUR, "2026-03-02T15:00", "15:40", 24 * HOUR + 600},
        {0, HOUR, "2026-03-01T15:30", "00:00:30", 30},
        {300, 1200, "15:00", "16:00", 1800},
        {8L * HOUR, HOUR, "23:50", "00:10", 8 * HOUR + 2400},
        {0, HOUR, "15:50", "15:40", REFUSED},
        {0, HOUR, NULL, "00:00:00", REFUSED},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct time_range range = {0};
        uint64_t start = AFTERNOON_NS + (uint64_t)cases[i].start * NS_PER_S;
        assert_true(!cases[i].from || parse_moment(cases[i].from, &range.from));
        assert_true(parse_moment(cases[i].to, &range.to));
        bool is_clear = time_range_settle(
            &range, (struct time_span){start, start + (uint64_t)cases[i].length * NS_PER_S});
        uint64_t end = range.to.ns + (range.to.kind == MOMENT_ELAPSED ? start : 0);
        assert_int_equal(is_clear ? (end - AFTERNOON_NS) / NS_PER_S : REFUSED, cases[i].end);
    }
}

int main(void)
{
    setenv("TZ", ZONE, true);
    tzset();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lengths_have_several_spellings),
        cmocka_unit_test(what_reports_print_is_read_back),
        cmocka_unit_test(dates_have_several_spellings),
        cmocka_unit_test(a_time_of_day_is_found_in_the_recording_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
