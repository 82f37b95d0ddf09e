#include "targets.h"
#include "unit.h"

#include <glob.h>

TEST(no_input_that_the_fuzzer_once_found_does_harm)
{
    size_t count = 0;
    for (const struct fuzz_target *target = fuzz_targets; target->name; target++) {
        char *pattern = xformat(TEST_DATA "/found/%s-*", target->name);
        glob_t files = {0};
        glob(pattern, 0, NULL, &files);
        for (size_t i = 0; i < files.gl_pathc; i++, count++) {
            struct buffer bytes = read_fixture(files.gl_pathv[i]);
            /* With no spare room after it. */
            uint8_t *input = xrealloc(bytes.data, bytes.size);
            print_message("%s\n", files.gl_pathv[i]);
            target->run((struct span){input, bytes.size});
            free(input);
        }
        globfree(&files);
        free(pattern);
    }
    assert_true(count > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_input_that_the_fuzzer_once_found_does_harm)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
