#include "cli/analysis/heap/path_tree.h"

#include "cli/support/memory.h"

enum { MAX_DEPTH = 64, MAX_NODES = 500000 };

void path_tree_start(struct path_tree *tree, const struct heap_paths *paths,
                     struct profile *profile)
{
    *tree = (struct path_tree){
        .paths = paths,
        .profile = profile,
        .nodes = xcalloc(paths->graph->links.count, sizeof(*tree->nodes)),
        .type_frames = xcalloc(arrlenu(paths->graph->snapshot->types), sizeof(*tree->type_frames)),
    };
}

void path_tree_free(struct path_tree *tree)
{
    free(tree->nodes);
    free(tree->type_frames);
    arrfree(tree->groups);
    idmap_free(&tree->steps);
    idmap_free(&tree->moves);
    idmap_free(&tree->places);
}

static uint32_t frame_of_step(struct path_tree *tree, uint32_t object)
{
    const struct heap_graph *graph = tree->paths->graph;
    uint32_t holder = tree->paths->holders[object];
    uint32_t link = tree->paths->links[object];
    uint64_t key = 0;
    if (holder) {
        const struct recorded_field *field = heap_field_of(graph, holder, link);
        uint32_t place = graph->places[link];
        uint32_t step = field ? (uint32_t)(field - heap_type_of(graph, holder)->fields) + 2
                        : place == PLACE_DEPENDENT ? place
                                                   : place != 0;
        key = idmap_pair(graph->types[holder] + 1, step);
    }
    uint32_t known = key ? (uint32_t)idmap_get(&tree->steps, key) : 0;
    if (known)
        return known - 1;
    struct buffer name = {0};
    heap_paths_add_step(tree->paths, object, &name);
    uint32_t frame = profile_frame(
        tree->profile,
        (struct frame_identity){.kind = FRAME_GROUP, .name = buffer_text(&name), .module = ""});
    buffer_free(&name);
    must(!key || idmap_put(&tree->steps, key, frame + 1));
    return frame;
}

static bool is_owners_field(const char *step)
{
    static const char *const libraries[] = {"System.", "Microsoft.FSharp.", NULL};
    return !span_starts_with_any(span_of_string(step), libraries) && !strstr(step, "[]");
}

bool path_tree_is_owner(const struct profile *steps, uint32_t node)
{
    return steps->nodes[node].depth <= 1 || is_owners_field(profile_frame_of(steps, node)->label);
}

uint32_t path_tree_owner(const struct path_tree *tree, uint32_t object)
{
    uint32_t node = tree->nodes[object];
    while (!path_tree_is_owner(tree->profile, node))
        node = tree->profile->nodes[node].parent;
    return tree->profile->nodes[node].frame;
}

/*
 * If the path has taken this step before, we go back to that earlier node. Otherwise a linked list
 * or a tree would make a group for each of its depths. But two dictionaries on one path have
 * nothing to do with each other, so a library's step does not go back beyond its owner.
 */
static uint32_t node_after(struct profile *profile, uint32_t parent, uint32_t frame)
{
    bool is_owner = is_owners_field(profile->frames[frame].label);
    for (uint32_t node = parent; node != PROFILE_ROOT; node = profile->nodes[node].parent) {
        if (profile->nodes[node].frame == frame)
            return node;
        if (!is_owner && path_tree_is_owner(profile, node))
            break;
    }
    bool is_full = profile->nodes[parent].depth >= MAX_DEPTH ||
                   (parent != PROFILE_ROOT && arrlenu(profile->nodes) >= MAX_NODES);
    return is_full ? parent : profile_child(profile, parent, frame);
}

void path_tree_add(struct path_tree *tree, uint32_t object)
{
    uint32_t parent = tree->nodes[tree->paths->holders[object]];
    uint32_t frame = frame_of_step(tree, object);
    uint64_t key = idmap_pair(parent, frame + 1);
    tree->nodes[object] = (uint32_t)idmap_get(&tree->moves, key);
    if (!tree->nodes[object]) {
        tree->nodes[object] = node_after(tree->profile, parent, frame);
        must(idmap_put(&tree->moves, key, tree->nodes[object]));
    }
}

struct path_group *path_tree_count(struct path_tree *tree, uint32_t object)
{
    const struct heap_graph *graph = tree->paths->graph;
    uint32_t *type = &tree->type_frames[graph->types[object]];
    if (!*type)
        *type = 1 + profile_frame(tree->profile,
                                  (struct frame_identity){.kind = FRAME_TYPE,
                                                          .name = heap_type_of(graph, object)->name,
                                                          .module = ""});
    uint64_t key = idmap_pair(tree->nodes[object], *type);
    uint64_t place = idmap_get(&tree->places, key);
    if (!place) {
        struct path_group group = {
            .node = tree->nodes[object], .type = *type - 1, .nearest = object};
        arrput(tree->groups, group);
        must(idmap_put(&tree->places, key, place = arrlenu(tree->groups)));
    }
    struct path_group *group = &tree->groups[place - 1];
    group->objects++;
    group->bytes += graph->sizes[object];
    return group;
}

static int compare_groups(const void *a, const void *b)
{
    const struct path_group *left = a;
    const struct path_group *right = b;
    return left->bytes == right->bytes ? COMPARE(left->nearest, right->nearest)
                                       : COMPARE(right->bytes, left->bytes);
}

void path_tree_sort(struct path_tree *tree)
{
    ARRAY_SORT(tree->groups, compare_groups);
}
