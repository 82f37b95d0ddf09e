#include "agent/collectors/memory/ranges.h"
#include "cli/analysis/heap/awaits.h"
#include "cli/analysis/heap/dominators.h"
#include "cli/analysis/heap/paths.h"
#include "cli/analysis/view_diff.h"
#include "cli/export/exporter.h"
#include "cli/recording/gcdump.h"
#include "targets.h"
#include "unit.h"

#define FIXTURE TEST_DATA "/version-1-memory.corscope"

enum { MAX_NODES = 60, MAX_LINKS = 6 * MAX_NODES, NONE = MAX_NODES };

struct small_graph {
    struct links links;
    uint32_t starts[MAX_NODES + 1];
    uint32_t targets[MAX_LINKS];
};

/* Near links make chains and diamonds, and far ones cycles and sharing. */
static void make_graph(struct small_graph *g)
{
    uint32_t count = 2 + (uint32_t)random_below(MAX_NODES - 1);
    uint64_t most = 2 + random_below(4);
    uint64_t far_in_ten = random_below(10);
    uint32_t links = 0;
    for (uint32_t node = 0; node < count; node++) {
        g->starts[node] = links;
        for (uint64_t i = random_below(most) + (node == 0); i > 0; i--)
            g->targets[links++] =
                1 + (uint32_t)((random_below(10) < far_in_ten ? random_below(count)
                                                              : node + random_below(3)) %
                               (count - 1));
    }
    g->starts[count] = links;
    g->links = (struct links){count, g->starts, g->targets};
}

/* The distance of each node from zero, plus one, without going through `avoided`. */
static void measure(const struct links *links, uint32_t avoided, uint32_t distances[MAX_NODES])
{
    memset(distances, 0, MAX_NODES * sizeof(*distances));
    distances[0] = 1;
    for (uint32_t distance = 1; distance < links->count; distance++) {
        for (uint32_t node = 0; node < links->count; node++) {
            for (uint32_t link = links->starts[node];
                 distances[node] == distance && link < links->starts[node + 1]; link++) {
                if (!distances[links->targets[link]] && links->targets[link] != avoided)
                    distances[links->targets[link]] = distance + 1;
            }
        }
    }
}

TEST(a_node_dominates_just_those_that_are_lost_without_it)
{
    for (int round = 0; round < 600; round++) {
        struct small_graph g;
        struct dominators tree;
        uint32_t with[MAX_NODES];
        uint32_t without[MAX_NODES];
        make_graph(&g);
        dominators_find(&tree, &g.links);
        measure(&g.links, NONE, with);
        uint64_t listed = 1;
        uint32_t unreached = 0;
        for (uint32_t rank = 1; rank < tree.count; rank++) {
            uint32_t node = tree.nodes[rank];
            listed |= UINT64_C(1) << node;
            unreached += !with[node];
            measure(&g.links, node, without);
            /* In the tree's order, those under it are the run that follows it. */
            uint32_t end = rank + 1;
            while (end < tree.count && tree.parents[end] >= rank)
                end++;
            for (uint32_t other = 1; other < tree.count; other++) {
                if (other != rank && with[tree.nodes[other]])
                    assert_int_equal(!without[tree.nodes[other]], other > rank && other < end);
            }
        }
        assert_int_equal(listed, (UINT64_C(1) << g.links.count) - 1);
        assert_int_equal(tree.unreached, unreached);
        dominators_free(&tree);
    }
}

TEST(paths_are_the_shortest)
{
    for (int round = 0; round < 600; round++) {
        struct small_graph g;
        struct heap_paths paths;
        uint32_t distances[MAX_NODES];
        make_graph(&g);
        measure(&g.links, NONE, distances);
        struct recorded_snapshot snapshot = {.roots = &(struct recorded_root){0}};
        heap_paths_find(&paths, &(struct heap_graph){.snapshot = &snapshot,
                                                     .links = g.links,
                                                     .places = (uint32_t[MAX_LINKS]){0}});
        for (uint32_t node = 1; node < g.links.count; node++) {
            uint32_t holder = paths.holders[node];
            assert_int_equal(paths.links[node] == NO_LINK, !distances[node]);
            if (!distances[node])
                continue;
            assert_int_equal(distances[holder] + 1, distances[node]);
            assert_in_range(paths.links[node], g.starts[holder], g.starts[holder + 1] - 1);
            assert_int_equal(g.targets[paths.links[node]], node);
        }
        heap_paths_free(&paths);
    }
}

TEST(a_doubly_linked_list_of_a_million_nodes_needs_no_stack)
{
    enum { COUNT = 1000001 };
    struct links links = {COUNT, xcalloc(COUNT + 1, sizeof(uint32_t)),
                          xcalloc(2 * (size_t)COUNT, sizeof(uint32_t))};
    for (size_t node = 0; node < COUNT; node++) {
        links.starts[node + 1] = 2 * (uint32_t)node + 2;
        links.targets[2 * node] = node + 1 < COUNT ? (uint32_t)node + 1 : 1;
        links.targets[2 * node + 1] = node > 1 ? (uint32_t)node - 1 : 1;
    }
    struct dominators tree;
    dominators_find(&tree, &links);
    for (uint32_t rank = 1; rank < COUNT; rank++)
        assert_true(tree.nodes[rank] == rank && tree.parents[rank] == rank - 1);
    dominators_free(&tree);
    free(links.starts);
    free(links.targets);
}

TEST(ranges_find_what_a_scan_finds)
{
    enum { SPAN = 200 };
    for (int round = 0; round < 200; round++) {
        struct ranges ranges = {0};
        uintptr_t values[SPAN] = {0};
        for (uintptr_t end = SPAN - random_below(3), size; end > (size = random_below(20)) + 3;
             end -= size + random_below(3)) {
            ranges_add(&ranges, (struct range){end - size, size, end});
            for (uintptr_t at = end - size; at < end; at++)
                values[at] = end;
        }
        assert_true(ranges_sort(&ranges));
        for (uintptr_t i = 0; i < SPAN; i++) {
            uintptr_t address = round % 2 ? i : random_below(SPAN);
            const struct range *found = ranges_find(&ranges, address);
            assert_int_equal(found ? found->value : 0, values[address]);
        }
        ranges_free(&ranges);
    }
}

/* Damages one record of aggregates or of the snapshot, under a correct checksum. */
static struct buffer damage_one_record(struct span file)
{
    static const enum record_kind kinds[] = {RECORD_AGGREGATES,   RECORD_HEAP_TYPE,
                                             RECORD_HEAP_OBJECTS, RECORD_HEAP_ROOTS,
                                             RECORD_HEAP_SITES,   RECORD_HEAP_END};
    enum record_kind kind = kinds[random_below(COUNT_OF(kinds))];
    uint64_t spared = kind == RECORD_HEAP_TYPE ? random_below(50) : 0;
    struct buffer damaged = {0};
    struct buffer out = {0};
    struct cursor input = cursor_over(file);
    buffer_add_span(&damaged, cursor_bytes(&input, RECORDING_HEADER_SIZE));
    for (struct chunk chunk; chunk_read(&input, &chunk) == CHUNK_WHOLE;) {
        struct cursor records = cursor_over(chunk.records);
        chunk_begin(&out);
        for (struct record record; record_read(&records, &record);) {
            struct span body = cursor_rest(&record.body);
            struct span changed =
                record.kind == kind && spared-- == 0 ? mutate(body) : (struct span){0};
            record_write(&out, record.kind, changed.data ? changed : body);
            free((void *)changed.data);
        }
        assert_true(chunk_seal(&out, chunk.stream));
        buffer_add_span(&damaged, buffer_span(&out));
    }
    buffer_free(&out);
    return damaged;
}

TEST(a_damaged_recording_of_memory_is_refused_or_shown)
{
    const struct exporter *exporters[] = {&text_exporter, &folded_exporter, &json_exporter};
    const struct view_type *types[] = {&alloc_view, &live_view, &heap_view};
    struct buffer bytes = read_fixture(FIXTURE);
    FILE *nowhere = fopen("/dev/null", "w");
    unsigned refused = 0;
    for (unsigned round = 0; round < 300; round++) {
        struct buffer damaged = damage_one_record(buffer_span(&bytes));
        struct recording recording;
        assert_null(recording_parse(&recording, buffer_span(&damaged)));
        for (size_t i = 0; i < COUNT_OF(types); i++) {
            struct view view;
            view_build(&view, types[i], &recording,
                       &(struct selection){.why = round & 4 ? "*" : NULL, .by_count = round & 8});
            refused += view.fault != NULL;
            if (!view.fault)
                exporters[round % 3]->write(nowhere, &view, &(struct export_options){.rows = 10});
            view_free(&view);
        }
        if (recording.processes)
            search_awaits(&recording.processes->snapshot);
        recording_free(&recording);
        buffer_free(&damaged);
    }
    assert_in_range(refused, 10, 290);
    fclose(nowhere);
    buffer_free(&bytes);
}

TEST(a_damaged_gcdump_is_refused_or_shown)
{
    struct buffer bytes = read_fixture(TEST_DATA "/small.gcdump");
    unsigned refused = 0;
    for (unsigned round = 0; round < 200; round++) {
        struct span damaged = mutate(buffer_span(&bytes));
        struct recording recording;
        refused += gcdump_import(&recording, damaged) != NULL;
        recording_free(&recording);
        fuzz_gcdump(damaged);
        free((void *)damaged.data);
    }
    assert_in_range(refused, 10, 190);
    buffer_free(&bytes);
}

TEST(a_snapshot_does_not_differ_from_itself)
{
    struct buffer bytes = read_fixture(FIXTURE);
    struct recording recording;
    struct view views[2];
    assert_null(recording_parse(&recording, buffer_span(&bytes)));
    for (size_t i = 0; i < COUNT_OF(views); i++)
        view_build(&views[i], &heap_view, &recording, &(struct selection){0});
    view_diff(&views[1], &views[0], false);
    assert_true(profile_total(&views[0].profile) > 0 && profile_total(&views[1].profile) == 0);
    assert_true(!view_table(&views[1], "holders")->rows && !view_table(&views[1], "grown")->rows &&
                !view_table(&views[1], "shrunk")->rows);
    for (size_t i = 0; i < COUNT_OF(views); i++)
        view_free(&views[i]);
    recording_free(&recording);
    buffer_free(&bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_node_dominates_just_those_that_are_lost_without_it),
        cmocka_unit_test(paths_are_the_shortest),
        cmocka_unit_test(a_doubly_linked_list_of_a_million_nodes_needs_no_stack),
        cmocka_unit_test(ranges_find_what_a_scan_finds),
        cmocka_unit_test(a_damaged_recording_of_memory_is_refused_or_shown),
        cmocka_unit_test(a_damaged_gcdump_is_refused_or_shown),
        cmocka_unit_test(a_snapshot_does_not_differ_from_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
