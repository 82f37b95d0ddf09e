#include "agent/core/client.h"
#include "agent/probes/call_tree.h"
#include "unit.h"

enum { NAMES = 3, DEPTH = 6, PATHS = 1 << 2 * DEPTH };

/* A path is its names as digits in base four. */
struct model {
    uint32_t generation;
    bool is_probed;
    uint64_t calls[PATHS];
};

/* Some calls are probed. Of the hooked ones, some never leave, as when an exception passes. */
static void call_at_random(struct model *model, size_t path, unsigned depth)
{
    uintptr_t sp = 0x10000 - 0x100 * (uintptr_t)depth;
    for (uint64_t calls = depth < DEPTH ? random_below(4) : 0; calls > 0; calls--) {
        uint32_t name = 1 + (uint32_t)random_below(NAMES);
        uint64_t cookie = call_cookie(model->generation, name, CALL_WHOLE);
        bool probed = model->is_probed;
        uint64_t ticket = probed ? call_probe_enter(cookie) : 0;
        if (!probed)
            call_hook_enter(cookie, sp, 0);
        model->calls[path * 4 + name]++;
        call_at_random(model, path * 4 + name, depth + 1);
        if (probed)
            call_probe_leave(ticket);
        else if (random_below(3))
            call_hook_leave(cookie, sp);
    }
}

static size_t path_of(const struct call_tree *tree, uint32_t node)
{
    return node ? path_of(tree, tree->nodes[node].parent) * 4 + tree->nodes[node].name : 0;
}

static void check_and_stop(struct model *model)
{
    const struct call_tree *tree = call_trees_first(model->generation);
    assert_true(tree->node_count > 100);
    for (uint32_t node = 1; node < tree->node_count; node++) {
        assert_int_equal(tree->nodes[node].calls, model->calls[path_of(tree, node)]);
        model->calls[path_of(tree, node)] = 0;
    }
    for (size_t path = 0; path < PATHS; path++)
        assert_int_equal(model->calls[path], 0);
    assert_int_equal(call_trees_take_lost(model->generation), 0);
    call_trees_stop(model->generation);
}

TEST(each_path_has_one_node_with_its_count_in_every_session)
{
    static struct model model;
    uint32_t earlier = 0;
    for (int session = 0; session < 20; session++) {
        model = (struct model){.generation = call_trees_start(), .is_probed = session % 2};
        for (int round = 0; round < 50; round++) {
            call_at_random(&model, 0, 0);
            if (earlier)
                call_probe_leave(call_probe_enter(call_cookie(earlier, 1, CALL_WHOLE)));
        }
        earlier = model.generation;
        check_and_stop(&model);
    }
}

TEST(clients_that_come_and_go_in_any_order_keep_their_own_counts)
{
    static struct model models[MAX_CLIENTS];
    for (size_t i = 0; i < MAX_CLIENTS; i++)
        models[i] = (struct model){.generation = call_trees_start(), .is_probed = true};
    assert_int_equal(call_trees_start(), 0);
    for (int change = 0; change < 30; change++) {
        for (int round = 0; round < 50 * MAX_CLIENTS; round++)
            call_at_random(&models[round % MAX_CLIENTS], 0, 0);
        struct model *model = &models[random_below(MAX_CLIENTS)];
        uint64_t old_cookie = call_cookie(model->generation, 1, CALL_WHOLE);
        uint64_t old_ticket = call_probe_enter(old_cookie);
        model->calls[1]++;

        check_and_stop(model);
        *model = (struct model){.generation = call_trees_start(), .is_probed = true};
        /* The old client's probes go on running, in the middle of a call of the new one's. */
        uint64_t ticket = call_probe_enter(call_cookie(model->generation, 2, CALL_WHOLE));
        model->calls[2]++;
        call_probe_leave(old_ticket);
        call_probe_leave(call_probe_enter(old_cookie));
        call_at_random(model, 2, 1);
        call_probe_leave(ticket);
    }
    for (int round = 0; round < 50 * MAX_CLIENTS; round++)
        call_at_random(&models[round % MAX_CLIENTS], 0, 0);
    for (size_t i = 0; i < MAX_CLIENTS; i++)
        check_and_stop(&models[i]);
}

TEST(calls_beyond_a_full_tree_are_still_counted)
{
    uint32_t generation = call_trees_start();
    uint64_t calls = 0;
    for (int round = 0; round < MAX_TREE_NODES / 16; round++) {
        uint64_t first = call_probe_enter(call_cookie(generation, 1, CALL_WHOLE));
        for (int depth = 0; depth < 40; depth++)
            call_probe_enter(call_cookie(generation, 1 + (uint32_t)random_below(4), CALL_WHOLE));
        call_probe_leave(first);
        calls += 41;
    }
    const struct call_tree *tree = call_trees_first(generation);
    size_t markers = 0;
    for (uint32_t node = 1; node < tree->node_count; node++) {
        calls -= tree->nodes[node].calls;
        markers += tree->nodes[node].name == NAME_TRUNCATED;
    }
    assert_int_equal(calls, 0);
    assert_int_equal(markers, 1);
    call_trees_stop(generation);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_path_has_one_node_with_its_count_in_every_session),
        cmocka_unit_test(clients_that_come_and_go_in_any_order_keep_their_own_counts),
        cmocka_unit_test(calls_beyond_a_full_tree_are_still_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
