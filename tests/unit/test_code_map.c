#include "agent/unwind/code_map.h"
#include "unit.h"

enum { SLOTS = 200, SPACE = 40000 };

static size_t released;

static void release(struct managed_code *entry)
{
    released++;
    free(entry);
}

static struct managed_code *model_find(struct managed_code **model, uintptr_t address)
{
    for (size_t i = 0; i < SLOTS; i++) {
        if (model[i] && code_contains(&model[i]->code, address))
            return model[i];
    }
    return NULL;
}

static void forget(struct managed_code **model, struct managed_code *entry)
{
    for (size_t i = 0; i < SLOTS; i++)
        model[i] = model[i] == entry ? NULL : model[i];
    code_map_remove(entry);
    free(entry);
}

/* Half of the addresses lie one full turn of the buckets higher, so that chains are shared. */
static uintptr_t random_address(void)
{
    const struct code_index *index = &code_indexes[INDEX_METHODS];
    return 0x10000 + random_below(SPACE) +
           random_below(2) * (index->bucket_count << index->granule_bits);
}

TEST(the_map_agrees_with_a_list_as_addresses_are_reused)
{
    struct managed_code *model[SLOTS] = {0};
    assert_true(code_map_start());
    for (int step = 0; step < 5000; step++) {
        size_t slot = random_below(SLOTS);
        if (model[slot])
            forget(model, model[slot]);
        struct code range = {
            .kind = CODE_JIT, .start = random_address(), .size = 1 + random_below(1500)};
        struct managed_code *entry = managed_code_new(range, span_of_string("data"));
        for (struct managed_code *old; (old = code_map_find_overlap(entry));)
            forget(model, old);
        assert_null(model_find(model, range.start + random_below(range.size)));
        code_map_insert(entry);
        model[slot] = entry;
        assert_true(span_is(entry->unwind.data, "data"));

        const uintptr_t probes[] = {range.start - 1, range.start, range.start + range.size - 1,
                                    range.start + range.size, random_address()};
        for (size_t i = 0; i < COUNT_OF(probes); i++)
            assert_ptr_equal(code_map_find(probes[i]), model_find(model, probes[i]));
    }
    size_t left = 0;
    for (size_t i = 0; i < SLOTS; i++)
        left += model[i] != NULL;
    code_map_stop(release);
    assert_int_equal(released, left);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_map_agrees_with_a_list_as_addresses_are_reused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
