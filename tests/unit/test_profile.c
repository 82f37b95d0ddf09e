#include "cli/analysis/profile.h"
#include "cli/support/command_line.h"
#include "shared/base/pattern.h"
#include "unit.h"

/* A stack is a string, root first, with one letter for each frame. */
enum { LETTERS = 5, STACKS = 40, MAX_DEPTH = 8 };

struct model {
    char stacks[STACKS][MAX_DEPTH + 1];
    uint64_t weights[STACKS];
};

static void build(struct model *model, struct profile *profile)
{
    *model = (struct model){0};
    profile_init(profile);
    for (size_t i = 0; i < STACKS; i++) {
        uint32_t node = PROFILE_ROOT;
        for (size_t depth = 0, size = 1 + random_below(MAX_DEPTH); depth < size; depth++) {
            char name[] = {(char)('a' + random_below(LETTERS)), 0};
            model->stacks[i][depth] = name[0];
            node = profile_child(
                profile, node,
                profile_frame(profile, (struct frame_identity){.name = name, .module = ""}));
        }
        model->weights[i] = random_below(4) * random_below(100);
        profile->nodes[node].self += model->weights[i];
    }
    profile_finish(profile);
}

static void path_of(const struct profile *profile, uint32_t node, char *path)
{
    path[profile->nodes[node].depth] = 0;
    for (; node != PROFILE_ROOT; node = profile->nodes[node].parent)
        path[profile->nodes[node].depth - 1] = profile_frame_of(profile, node)->label[0];
}

static void check_nodes(const struct model *model, const struct profile *profile)
{
    for (uint32_t node = 0; node < arrlenu(profile->nodes); node++) {
        char path[MAX_DEPTH + 1];
        path_of(profile, node, path);
        uint64_t total = 0;
        for (size_t i = 0; i < STACKS; i++)
            total += strncmp(model->stacks[i], path, strlen(path)) == 0 ? model->weights[i] : 0;
        assert_int_equal(profile->nodes[node].total, total);
        assert_true(total > 0);
        assert_true(node == 0 || profile->nodes[node].depth <= profile->nodes[node - 1].depth + 1);
    }
}

TEST(totals_agree_with_plain_sums_through_recursion)
{
    for (int round = 0; round < 200; round++) {
        struct model model;
        struct profile profile;
        build(&model, &profile);
        check_nodes(&model, &profile);
        for (size_t f = 0; f < arrlenu(profile.frames); f++) {
            uint64_t self = 0;
            uint64_t total = 0;
            for (size_t i = 0; i < STACKS; i++) {
                const char *last = strrchr(model.stacks[i], profile.frames[f].label[0]);
                total += last ? model.weights[i] : 0;
                self += last && !last[1] ? model.weights[i] : 0;
            }
            assert_int_equal(profile.frames[f].self, self);
            assert_int_equal(profile.frames[f].total, total);
            assert_true(f == 0 || profile.frames[f - 1].self >= self);
        }
        profile_free(&profile);
    }
}

TEST(callers_are_the_stacks_reversed_from_the_outermost_call)
{
    for (int round = 0; round < 200; round++) {
        struct model model;
        struct model reversed = {0};
        struct profile profile;
        struct profile callers;
        build(&model, &profile);
        for (size_t i = 0; i < STACKS; i++) {
            const char *first = strchr(model.stacks[i], 'a');
            reversed.weights[i] = first ? model.weights[i] : 0;
            for (ptrdiff_t up = 0; first && up <= first - model.stacks[i]; up++)
                reversed.stacks[i][up] = first[-up];
        }
        profile_callers(&profile, "a", &callers);
        check_nodes(&reversed, &callers);
        profile_free(&callers);
        profile_free(&profile);
    }
}

TEST(patterns_are_written_as_in_csharp)
{
    const char *name = "Shop.Cart<Shop.Item>.Total<int>";
    const char *matching[] = {name,    "Shop.Cart.Total",         "Cart.Total", "Total", "Shop.*",
                              "*art*", "Cart.Total(int, string)", "Total<int>"};
    const char *others[] = {"Cart", "otal", "Shop.Cart", "Item*", "Total<long>", "cart.total", ""};
    for (size_t i = 0; i < COUNT_OF(matching); i++)
        assert_true(pattern_matches(matching[i], name));
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(pattern_matches(others[i], name));
    assert_true(pattern_matches("[libc.so.6]", "[libc.so.6]"));
    assert_true(pattern_matches("Engine::run", "shop::Engine::run(long)"));
    assert_false(pattern_matches("Engine::run(int)", "shop::Engine::run(long)"));
}

TEST(a_process_is_named_after_what_it_runs)
{
    static const char *const cases[][2] = {
        {"dotnet bin/My.App.dll input.dll", "My.App"},
        {"/usr/bin/dotnet exec --depsfile /a/b.json /a/testhost.dll --port 1", "testhost"},
        {"dotnet test a.dll", "dotnet"},
        {"./My.App other.dll", "My.App"},
        {"./start.sh", "start"},
        {"", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *name = program_name(cases[i][0]);
        assert_string_equal(name, cases[i][1]);
        free(name);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(totals_agree_with_plain_sums_through_recursion),
        cmocka_unit_test(callers_are_the_stacks_reversed_from_the_outermost_call),
        cmocka_unit_test(patterns_are_written_as_in_csharp),
        cmocka_unit_test(a_process_is_named_after_what_it_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
