/* Shows why the objects of a type are alive, by grouping their paths from the roots. */
#include "cli/analysis/heap/heap_tables.h"
#include "cli/support/memory.h"
#include "shared/naming/name_pattern.h"

enum { MAX_ROWS = 200 };

static void group_objects(struct heap_reader *reader, const bool *is_wanted)
{
    const struct heap_graph *graph = &reader->graph;
    const struct heap_paths *paths = &reader->paths;
    bool *is_on_way = xcalloc(graph->links.count, sizeof(*is_on_way));
    uint8_t *traits = xcalloc(graph->links.count, sizeof(*traits));
    for (uint32_t i = graph->links.count - 1; i > 0; i--) {
        uint32_t object = paths->order[i];
        is_on_way[object] |= is_wanted[graph->types[object]];
        is_on_way[paths->holders[object]] |= is_on_way[object];
    }
    for (uint32_t i = 1; i < graph->links.count; i++) {
        uint32_t object = paths->order[i];
        uint32_t holder = paths->holders[object];
        if (!is_on_way[object])
            continue;
        path_tree_add(&reader->tree, object);
        traits[object] =
            reader->traits[graph->types[object]] |
            (holder ? traits[holder] : heap_traits_of_root(reader, paths->links[object]));
        if (is_wanted[graph->types[object]] &&
            traits_pass(reader->events->selection, traits[object]))
            path_tree_count(&reader->tree, object);
    }
    free(is_on_way);
    free(traits);
}

void heap_add_holders(struct heap_reader *reader)
{
    const struct recorded_type *types = reader->graph.snapshot->types;
    struct view *view = reader->events->view;
    bool *is_wanted = xcalloc(arrlenu(types) + 1, sizeof(*is_wanted));
    for (size_t i = 0; i < arrlenu(types); i++)
        is_wanted[i] =
            name_matches(reader->events->selection->why, types[i].name, NAME_OF_INSTANCE);
    heap_paths_find(&reader->paths, &reader->graph);
    path_tree_start(&reader->tree, &reader->paths, &view->profile);
    group_objects(reader, is_wanted);
    free(is_wanted);
    path_tree_sort(&reader->tree);
    size_t count = arrlenu(reader->tree.groups);
    for (size_t i = 0; i < count; i++) {
        const struct path_group *group = &reader->tree.groups[i];
        heap_weigh(reader, profile_child(&view->profile, group->node, group->type), group->objects,
                   group->bytes);
        if (i >= MAX_ROWS)
            continue;
        struct cell *row = table_add(reader->tables[HEAP_PATHS],
                                     TEXTS(heap_type_of(&reader->graph, group->nearest)->name,
                                           heap_site_of(reader, group->nearest)));
        row[ROW_BYTES].number = group->bytes;
        row[ROW_OBJECTS].number = group->objects;
        row[ROW_PATH] = heap_paths_cell(&reader->paths, group->nearest);
    }
    if (count > MAX_ROWS)
        view_add_note(view, xformat("The table has the largest %d of %zu paths. --tree and the "
                                    "flame graph have them all.",
                                    MAX_ROWS, count));
}
