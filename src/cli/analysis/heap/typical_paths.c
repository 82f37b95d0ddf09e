/*
 * Finds for each type the path that holds most of its bytes. One collection may spread its items
 * over many paths, as a tree does with its left and right branches. So we do not take the largest
 * group, but start at the roots and always follow the step that leads to the most.
 */
#include "cli/analysis/heap/heap_tables.h"
#include "cli/support/memory.h"

enum { MOST_TYPES = 500 };
enum { TYPICAL_OBJECTS = 0, TYPICAL_PATH = 2 };

/* What is known about one type at one node. */
struct share {
    uint64_t below; /* the retained bytes at this node and under it */
    uint32_t heaviest_child;
    const struct path_group *group;
};

static const struct path_group *typical_of(const struct profile_node *nodes, struct share *shares,
                                           const struct path_group *const *groups)
{
    for (size_t i = 0; i < arrlenu(groups); i++) {
        shares[groups[i]->node].group = groups[i];
        for (uint32_t node = groups[i]->node; node != PROFILE_ROOT; node = nodes[node].parent) {
            uint32_t *heaviest = &shares[nodes[node].parent].heaviest_child;
            shares[node].below += groups[i]->retained;
            if (!*heaviest || shares[node].below > shares[*heaviest].below)
                *heaviest = node;
        }
    }
    const struct share *at = &shares[PROFILE_ROOT];
    while (at->heaviest_child &&
           (!at->group || at->group->retained < shares[at->heaviest_child].below))
        at = &shares[at->heaviest_child];
    const struct path_group *typical = at->group;
    for (size_t i = 0; i < arrlenu(groups); i++) {
        for (uint32_t node = groups[i]->node; node != PROFILE_ROOT; node = nodes[node].parent)
            shares[node] = (struct share){0};
    }
    shares[PROFILE_ROOT] = (struct share){0};
    return typical;
}

void heap_add_typical_paths(struct heap_reader *reader)
{
    struct profile *steps = reader->tree.profile;
    struct table *types = reader->tables[HEAP_TYPES];
    size_t frame_count = arrlenu(steps->frames);
    const struct path_group ***groups = xcalloc(frame_count, sizeof(*groups));
    for (size_t i = 0; i < arrlenu(reader->tree.groups); i++)
        arrput(groups[reader->tree.groups[i].type], &reader->tree.groups[i]);
    struct share *shares = xcalloc(arrlenu(steps->nodes), sizeof(*shares));
    table_sort(types, TYPE_RETAINED, true);
    for (size_t i = 0; i < arrlenu(types->rows) && i < MOST_TYPES; i++) {
        const char *name = types->rows[i][TYPE_NAME].text;
        uint32_t frame = profile_frame(
            steps, (struct frame_identity){.kind = FRAME_TYPE, .name = name, .module = ""});
        if (frame >= frame_count || !groups[frame])
            continue;
        struct cell *row = table_add(reader->tables[HEAP_TYPICAL], TEXTS(name));
        for (size_t n = 0; n < arrlenu(groups[frame]); n++)
            row[TYPICAL_OBJECTS].number += groups[frame][n]->objects;
        row[TYPICAL_PATH] = heap_paths_cell(
            &reader->paths, typical_of(steps->nodes, shares, groups[frame])->nearest);
    }
    for (size_t frame = 0; frame < frame_count; frame++)
        arrfree(groups[frame]);
    free(groups);
    free(shares);
}
