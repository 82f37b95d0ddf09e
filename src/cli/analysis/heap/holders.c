/*
 * Shows why objects are alive. It finds the shortest path from a root to each, and groups the paths
 * by their types and fields.
 */
#include "cli/analysis/heap/heap_tables.h"
#include "cli/analysis/heap/paths.h"
#include "cli/support/memory.h"
#include "shared/naming/name_pattern.h"

enum { MAX_DEPTH = 64, MAX_ROWS = 200 };

struct group {
    uint32_t nearest; /* the object that is nearest to a root */
    uint64_t objects;
    uint64_t bytes;
};

struct grouping {
    struct heap_reader *reader;
    struct heap_paths paths;
    struct idmap steps;  /* from a type and its field, or from a root, to a frame plus one */
    struct idmap places; /* from a node to its group, plus one */
    struct group *groups;
};

static uint32_t frame_of_step(struct grouping *g, uint32_t object)
{
    const struct heap_graph *graph = &g->reader->graph;
    uint32_t holder = g->paths.holders[object];
    uint32_t link = g->paths.links[object];
    uint64_t key = 0;
    if (holder) {
        const struct recorded_field *field = heap_field_of(graph, holder, link);
        uint32_t place = graph->places[link];
        uint32_t step = field ? (uint32_t)(field - heap_type_of(graph, holder)->fields) + 2
                        : place == PLACE_DEPENDENT ? place
                                                   : place != 0;
        key = idmap_pair(graph->types[holder] + 1, step);
    }
    uint32_t known = key ? (uint32_t)idmap_get(&g->steps, key) : 0;
    if (known)
        return known - 1;
    struct buffer name = {0};
    heap_paths_add_step(&g->paths, object, &name);
    uint32_t frame = profile_frame(
        &g->reader->events->view->profile,
        (struct frame_identity){.kind = FRAME_GROUP, .name = buffer_text(&name), .module = ""});
    buffer_free(&name);
    must(!key || idmap_put(&g->steps, key, frame + 1));
    return frame;
}

/*
 * If the path has taken this step before, we go back to that earlier node. Otherwise a linked list
 * or a tree would make a group for each of its depths.
 */
static uint32_t node_after(struct profile *profile, uint32_t parent, uint32_t frame)
{
    for (uint32_t node = parent; node != PROFILE_ROOT; node = profile->nodes[node].parent) {
        if (profile->nodes[node].frame == frame)
            return node;
    }
    return profile->nodes[parent].depth < MAX_DEPTH ? profile_child(profile, parent, frame)
                                                    : parent;
}

static void add_to_group(struct grouping *g, uint32_t object, uint32_t steps)
{
    struct heap_reader *reader = g->reader;
    uint32_t node = profile_child(&reader->events->view->profile, steps,
                                  reader->frames[reader->graph.types[object]]);
    uint64_t place = idmap_get(&g->places, node);
    if (!place) {
        arrput(g->groups, ((struct group){.nearest = object}));
        must(idmap_put(&g->places, node, place = arrlenu(g->groups)));
    }
    g->groups[place - 1].objects++;
    g->groups[place - 1].bytes += reader->graph.sizes[object];
    heap_weigh(reader, node, 1, reader->graph.sizes[object]);
}

static void group_objects(struct grouping *g, const bool *is_wanted)
{
    const struct heap_graph *graph = &g->reader->graph;
    const struct heap_paths *paths = &g->paths;
    struct profile *profile = &g->reader->events->view->profile;
    bool *is_on_way = xcalloc(graph->links.count, sizeof(*is_on_way));
    uint8_t *traits = xcalloc(graph->links.count, sizeof(*traits));
    uint32_t *nodes = xcalloc(graph->links.count, sizeof(*nodes));
    for (uint32_t i = paths->reached - 1; i > 0; i--) {
        uint32_t object = paths->order[i];
        is_on_way[object] |= is_wanted[graph->types[object]];
        is_on_way[paths->holders[object]] |= is_on_way[object];
    }
    /* The objects that no root leads to come last. */
    for (uint64_t i = 1; i < (uint64_t)paths->reached + graph->links.count - 1; i++) {
        uint32_t object = i < paths->reached ? paths->order[i] : (uint32_t)(i - paths->reached + 1);
        if (i < paths->reached
                ? !is_on_way[object]
                : paths->links[object] != NO_LINK || !is_wanted[graph->types[object]])
            continue;
        nodes[object] =
            node_after(profile, nodes[paths->holders[object]], frame_of_step(g, object));
        traits[object] = traits[paths->holders[object]] | g->reader->traits[graph->types[object]];
        if (is_wanted[graph->types[object]] &&
            traits_pass(g->reader->events->selection, traits[object]))
            add_to_group(g, object, nodes[object]);
    }
    free(is_on_way);
    free(traits);
    free(nodes);
}

static int compare_groups(const void *a, const void *b)
{
    const struct group *left = a;
    const struct group *right = b;
    return left->bytes == right->bytes ? COMPARE(left->nearest, right->nearest)
                                       : COMPARE(right->bytes, left->bytes);
}

void heap_add_holders(struct heap_reader *reader)
{
    const struct recorded_type *types = reader->graph.snapshot->types;
    bool *is_wanted = xcalloc(arrlenu(types) + 1, sizeof(*is_wanted));
    for (size_t i = 0; i < arrlenu(types); i++)
        is_wanted[i] =
            name_matches(reader->events->selection->why, types[i].name, NAME_OF_INSTANCE);
    struct grouping g = {.reader = reader};
    heap_paths_find(&g.paths, &reader->graph);
    group_objects(&g, is_wanted);
    ARRAY_SORT(g.groups, compare_groups);
    for (size_t i = 0; i < arrlenu(g.groups) && i < MAX_ROWS; i++) {
        uint32_t nearest = g.groups[i].nearest;
        struct cell *row =
            table_add(reader->tables[HEAP_PATHS], TEXTS(heap_type_of(&reader->graph, nearest)->name,
                                                        heap_site_of(reader, nearest)));
        row[ROW_BYTES].number = g.groups[i].bytes;
        row[ROW_OBJECTS].number = g.groups[i].objects;
        row[ROW_PATH] = heap_paths_cell(&g.paths, nearest);
    }
    if (arrlenu(g.groups) > MAX_ROWS)
        view_add_note(reader->events->view, xformat("The table has the largest %d of %zu paths. "
                                                    "--tree and the flame graph have them all.",
                                                    MAX_ROWS, arrlenu(g.groups)));
    heap_paths_free(&g.paths);
    idmap_free(&g.steps);
    idmap_free(&g.places);
    arrfree(g.groups);
    free(is_wanted);
}
