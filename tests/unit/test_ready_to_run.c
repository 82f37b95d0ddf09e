#include "unit.h"

#include "shared/image/ready_to_run.h"

#define LIBRARY PROGRAM_FILES "/../net10/System.Collections.dll"

/* Returns how many of the addresses that it tries are in a method. */
static unsigned look_around(struct span bytes, bool is_sound)
{
    struct pe pe;
    struct ready_to_run code;
    unsigned found = 0;
    pe_open(&pe, bytes, PE_FLAT);
    bool has_code = ready_to_run_open(&code, &pe);
    assert_true(!is_sound || (has_code && code.is_whole));
    for (int i = 0; bytes.size && i < 200; i++) {
        uint32_t address = pe_address_of(&pe, bytes.data + random_below(bytes.size));
        struct precompiled_method method = ready_to_run_find(&code, address);
        found += method.token != 0;
        if (!is_sound || !method.token)
            continue;
        assert_true(address - method.address < method.size);
        assert_int_equal(ready_to_run_find(&code, method.address).token, method.token);
        assert_true(method.assembly.size || metadata_method_name(&code.own, method.token).size);
    }
    ready_to_run_close(&code);
    return found;
}

TEST(code_belongs_to_methods_of_its_assembly)
{
    struct buffer file = read_fixture(LIBRARY);
    assert_true(look_around(buffer_span(&file), true) > 20);
    buffer_free(&file);
}

TEST(a_damaged_image_is_read_safely)
{
    struct buffer file = read_fixture(LIBRARY);
    unsigned found = 0;
    for (int round = 0; round < 500; round++) {
        struct span damaged = mutate(buffer_span(&file));
        found += look_around(damaged, false);
        free((void *)damaged.data);
    }
    assert_true(found > 0);
    buffer_free(&file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(code_belongs_to_methods_of_its_assembly),
        cmocka_unit_test(a_damaged_image_is_read_safely),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
