/* The parts of reading and showing async callers that need no runtime. */
#include "agent/async/known_routes.h"
#include "agent/async/method_table.h"
#include "agent/core/module_index.h"
#include "cli/analysis/stack_links.h"
#include "unit.h"

#include <sys/mman.h>

static struct route_text route_number(uint64_t number)
{
    struct route_text text = {.length = 1 + (uint32_t)(number % (MAX_ROUTE_UNITS - 1))};
    for (uint32_t i = 0; i < text.length; i++)
        text.units[i] = (WCHAR)(number + i);
    return text;
}

static bool is_route_number(const struct route_text *text, uint64_t number)
{
    struct route_text wanted = route_number(number);
    return text && text->length == wanted.length &&
           memcmp(text->units, wanted.units, wanted.length * sizeof(WCHAR)) == 0;
}

TEST(a_request_has_its_own_route_or_none_however_full_the_tables_are)
{
    enum { ROUTES = 2 * MAX_KNOWN_ROUTES, REQUESTS = 4 * MAX_KNOWN_REQUESTS };
    known_routes = xcalloc(1, sizeof(*known_routes));
    for (uint64_t span = 1; span <= REQUESTS; span++) {
        assert_null(known_routes_find(span));
        struct route_text route = route_number(span % ROUTES);
        known_routes_add(span, known_routes_position(&route, true));
        if (span < MAX_KNOWN_ROUTES / 2)
            assert_true(is_route_number(known_routes_find(span), span));
        uint64_t earlier = 1 + random_below(span);
        const struct route_text *found = known_routes_find(earlier);
        assert_true(!found || is_route_number(found, earlier % ROUTES));
    }
    free(known_routes);
}

TEST(a_request_whose_work_goes_on_outlasts_those_after_it)
{
    known_routes = xcalloc(1, sizeof(*known_routes));
    for (uint64_t span = 1; span <= UINT64_C(20) * MAX_KNOWN_REQUESTS; span++) {
        struct route_text route = route_number(span % 7);
        known_routes_add(span, known_routes_position(&route, true));
        if (span == 1)
            assert_non_null(known_routes_find(1));
    }
    assert_true(is_route_number(known_routes_find(1), 1));
    assert_null(known_routes_find(2));
    free(known_routes);
}

TEST(no_memory_passes_for_a_type_by_chance_and_none_makes_a_read_fault)
{
    enum { PAGE = 4096, WORDS = PAGE / sizeof(uintptr_t) };
    uintptr_t *words = mmap(NULL, 3 * (size_t)PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    words += WORDS;
    assert_int_equal(mprotect(words, PAGE, PROT_READ | PROT_WRITE), 0);
    const struct module module = {.id = 0x1000};
    module_index_add(&module);
    for (size_t round = 0; round < 20; round++) {
        /* Each word points just outside the page, or to a later word, so that none points back. */
        for (size_t i = 0; i < WORDS; i++)
            words[i] = (uintptr_t)(words + i + random_below(WORDS)) | random_below(4) / 3;
        for (size_t i = round % 3; i < WORDS; i += 3)
            words[i] = module.id;
        struct heap_reader reader = {0};
        for (const uintptr_t *type = words - 8; type < words + WORDS + 8; type++)
            assert_false(method_table_is_genuine(&reader, (uintptr_t)type));
    }
    module_index_remove(module.id);
    munmap(words - WORDS, 3 * (size_t)PAGE);
}

TEST(two_objects_that_refer_to_each_other_do_not_pass_for_a_type_and_its_class)
{
    const struct module module = {.id = 0x1000};
    module_index_add(&module);
    uintptr_t type[6] = {0};
    uintptr_t class[3] = {[2] = (uintptr_t)type};
    type[5] = (uintptr_t) class;
    assert_false(method_table_is_genuine(&(struct heap_reader){0}, (uintptr_t)type));
    type[3] = module.id;
    assert_true(method_table_is_genuine(&(struct heap_reader){0}, (uintptr_t)type));
    module_index_remove(module.id);
}

TEST(a_log_holds_until_one_of_its_words_changes)
{
    uintptr_t words[MAX_LOGGED_READS + 1] = {0};
    for (size_t count = 1; count <= COUNT_OF(words); count++) {
        struct read_log log = {0};
        struct heap_reader reader = {.log = &log};
        for (size_t i = 0; i < count; i++)
            heap_word(&reader, (uintptr_t)&words[i]);
        assert_int_equal(read_log_still_holds(&log), count <= MAX_LOGGED_READS);
        words[random_below(count)]++;
        assert_false(read_log_still_holds(&log));
    }
}

enum { WORK = 1, PLUMBING, BEGIN, END, AWAITING };

static struct recorded_process process_with_code(void)
{
    struct recorded_process process = {.async_facts = ASYNC_HAS_CALLERS};
    const struct recorded_code all[] = {
        {.kind = CODE_JIT, .address = 4096, .name = xstrdup("Shop.Work")},
        {.kind = CODE_JIT,
         .address = 4096,
         .name = xstrdup("System.Threading.ExecutionContext.RunInternal")},
        {.kind = CODE_ASYNC_BEGIN, .name = xstrdup("")},
        {.kind = CODE_ASYNC_END, .name = xstrdup("")},
        {.kind = CODE_AWAITING, .name = xstrdup("Shop.Await"), .is_state_machine = true},
    };
    for (size_t i = 0; i < COUNT_OF(all); i++)
        arrput(process.code, all[i]);
    return process;
}

/* Adds frames to the process's last stack, and their ids to whichever list is not NULL. */
static void add_frames(struct recorded_process *process, uint32_t code, uint64_t count,
                       uint32_t **physical, uint32_t **logical)
{
    while (count-- > 0) {
        uint32_t id = (uint32_t)arrlenu(process->nodes) + 1;
        arrput(process->nodes, ((struct recorded_node){.parent = id - 1, .code = code}));
        if (physical)
            arrput(*physical, id);
        if (logical)
            arrput(*logical, id);
    }
}

static void assert_shown(const struct recorded_process *process, bool is_physical, uint32_t *ids)
{
    struct stack_links links;
    stack_links_init(&links, process, is_physical);
    uint32_t node = stack_links_leaf(&links, (uint32_t)arrlenu(process->nodes));
    for (; arrlenu(ids) > 0; node = stack_links_caller(&links, node))
        assert_int_equal(node, arrpop(ids));
    assert_int_equal(node, 0);
    stack_links_free(&links);
    arrfree(ids);
}

TEST(one_recorded_stack_gives_both_the_physical_and_the_logical_one)
{
    for (int round = 0; round < 200; round++) {
        struct recorded_process process = process_with_code();
        uint32_t *physical = NULL;
        uint32_t *logical = NULL;
        add_frames(&process, WORK, random_below(4), &physical, NULL);
        add_frames(&process, PLUMBING, random_below(3), &physical, NULL);
        add_frames(&process, BEGIN, 1, NULL, NULL);
        add_frames(&process, AWAITING, random_below(4), NULL, &logical);
        add_frames(&process, END, 1, NULL, NULL);
        for (uint64_t calls = 1 + random_below(3); calls > 0; calls--) {
            add_frames(&process, WORK, 1 + random_below(2), &physical, &logical);
            add_frames(&process, PLUMBING, random_below(3), &physical, NULL);
        }
        assert_shown(&process, true, physical);
        assert_shown(&process, false, logical);
        process_free(&process);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_request_has_its_own_route_or_none_however_full_the_tables_are),
        cmocka_unit_test(a_request_whose_work_goes_on_outlasts_those_after_it),
        cmocka_unit_test(no_memory_passes_for_a_type_by_chance_and_none_makes_a_read_fault),
        cmocka_unit_test(two_objects_that_refer_to_each_other_do_not_pass_for_a_type_and_its_class),
        cmocka_unit_test(a_log_holds_until_one_of_its_words_changes),
        cmocka_unit_test(one_recorded_stack_gives_both_the_physical_and_the_logical_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
