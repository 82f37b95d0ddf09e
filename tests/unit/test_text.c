#include "cli/support/text.h"
#include "shared/base/clock.h"
#include "shared/base/pattern.h"
#include "unit.h"

#include <fnmatch.h>
#include <jansson.h>

TEST(any_bytes_become_text_that_is_safe_to_show)
{
    static const uint8_t alphabet[] = {0,    '\n', 0x1b, ';',  'a',  0x80, 0x9b, 0xa0,
                                       0xae, 0xc0, 0xc2, 0xe2, 0xed, 0xf0, 0xf4, 0xff};
    for (int round = 0; round < 20000; round++) {
        uint8_t bytes[9] = {0};
        for (size_t i = 0; i + 1 < sizeof(bytes); i++)
            bytes[i] = alphabet[random_below(sizeof(alphabet))];
        char *text = text_from_bytes((struct span){bytes, sizeof(bytes)});
        json_t *valid_utf8 = json_string(text);
        assert_non_null(valid_utf8);
        struct buffer shown = {0};
        text_escape(&shown, text, ";");
        assert_null(strpbrk(buffer_text(&shown), "\n\033;"));
        assert_null(strstr(buffer_text(&shown), "\xc2\x9b"));
        buffer_truncate(&shown, 0);
        text_escape(&shown, (const char *)bytes, "");
        json_t *escaped = json_string(buffer_text(&shown));
        assert_non_null(escaped);
        json_decref(escaped);
        buffer_free(&shown);
        json_decref(valid_utf8);
        free(text);
    }
}

TEST(wildcards_agree_with_fnmatch)
{
    for (int round = 0; round < 20000; round++) {
        char pattern[7] = {0};
        char text[7] = {0};
        for (size_t i = random_below(7); i-- > 0;)
            pattern[i] = "ab*"[random_below(3)];
        for (size_t i = random_below(7); i-- > 0;)
            text[i] = "ab"[random_below(2)];
        assert_int_equal(wildcard_matches(pattern, text), fnmatch(pattern, text, 0) == 0);
    }
}

TEST(numbers_read_well)
{
    assert_string_equal(format_count(999).text, "999");
    assert_string_equal(format_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
    assert_string_equal(format_duration(4 * NS_PER_MS).text, "4 ms");
    assert_string_equal(format_duration(3333333).text, "3.3 ms");
    assert_string_equal(format_duration(999600000).text, "1.00 s");
    assert_string_equal(format_share(1, 3).text, "33.3%");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_bytes_become_text_that_is_safe_to_show),
        cmocka_unit_test(wildcards_agree_with_fnmatch),
        cmocka_unit_test(numbers_read_well),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
