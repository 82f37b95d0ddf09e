/*
 * A leak of orders adds bytes under every field of an order, but the user is looking for the one
 * field in which the orders pile up. We find it as the last owner on the path that leads to the
 * same number of objects in both snapshots.
 */
#include "cli/analysis/heap/holdings.h"

#include "cli/support/memory.h"

/* The objects are gone by the time of a comparison, so the paths are written out beforehand. */
enum { MOST_PATHS = 1000 };

enum { BYTES_CHANGE, OBJECTS_CHANGE, ROOT, HOLDER, TYPE, PATH };
static const struct column columns[] = {
    {"bytes_change", "Grew", COLUMN_BYTES_CHANGE},
    {"objects_change", "Objects", COLUMN_COUNT_CHANGE},
    {"root", NULL, COLUMN_TEXT},
    {"holder", "Held by, and the path to what grew most", COLUMN_TEXT},
    {"type", NULL, COLUMN_TEXT},
    {"path", "", COLUMN_STEPS},
    {0},
};
const struct table_type holders_table_type = {"holders", "What holds the growth", TABLE_HEADLINE,
                                              columns};

struct holdings *holdings_new(void)
{
    struct holdings *holdings = xcalloc(1, sizeof(*holdings));
    profile_init(&holdings->steps);
    return holdings;
}

void holdings_free(struct holdings *holdings)
{
    if (!holdings)
        return;
    profile_free(&holdings->steps);
    path_groups_free(holdings->groups);
    free(holdings);
}

void holdings_take(struct holdings *holdings, struct path_tree *tree)
{
    path_tree_sort(tree);
    for (size_t i = 0; i < arrlenu(tree->groups); i++) {
        if (i < MOST_PATHS)
            tree->groups[i].path = heap_paths_cell(tree->paths, tree->groups[i].nearest);
        arrput(holdings->groups, tree->groups[i]);
    }
    arrfree(tree->groups);
}

/* The change of one type at one node of the joined paths. */
struct change {
    uint32_t node;
    int64_t bytes;
    int64_t objects;
    const struct path_group *after;
};

struct comparison {
    struct profile steps;
    struct idmap places; /* from a node and a type to their change, plus one */
    struct change *changes;
};

static void add_side(struct comparison *c, const struct holdings *side, bool is_after)
{
    uint32_t *nodes = profile_add_stacks(&c->steps, &side->steps);
    for (size_t i = 0; i < arrlenu(side->groups); i++) {
        const struct path_group *group = &side->groups[i];
        uint32_t type = profile_frame(&c->steps, side->steps.frames[group->type].is);
        uint64_t key = idmap_pair(nodes[group->node], type + 1);
        uint64_t place = idmap_get(&c->places, key);
        if (!place) {
            arrput(c->changes, ((struct change){.node = nodes[group->node]}));
            must(idmap_put(&c->places, key, place = arrlenu(c->changes)));
        }
        struct change *change = &c->changes[place - 1];
        change->bytes =
            (int64_t)((uint64_t)change->bytes + (is_after ? group->bytes : -group->bytes));
        change->objects += is_after ? (int64_t)group->objects : -(int64_t)group->objects;
        if (is_after && !change->after)
            change->after = group;
    }
    free(nodes);
}

struct holder {
    int64_t own_objects; /* the change in the number of objects at the node itself */
    uint32_t answerable; /* the node that answers for the change at this one */
    uint64_t bytes;      /* these are the signed sums of all that it answers for */
    uint64_t objects;
    const struct change *largest;
};

static void sum_holders(const struct comparison *c, struct holder *holders)
{
    for (size_t i = 0; i < arrlenu(c->changes); i++)
        holders[c->changes[i].node].own_objects += c->changes[i].objects;
    for (uint32_t node = 1; node < arrlenu(c->steps.nodes); node++) {
        uint32_t parent = c->steps.nodes[node].parent;
        bool answers = parent == PROFILE_ROOT ||
                       (holders[node].own_objects == 0 && path_tree_is_owner(&c->steps, node));
        holders[node].answerable = answers ? node : holders[parent].answerable;
    }
    for (size_t i = 0; i < arrlenu(c->changes); i++) {
        const struct change *change = &c->changes[i];
        struct holder *holder = &holders[holders[change->node].answerable];
        holder->bytes += (uint64_t)change->bytes;
        holder->objects += (uint64_t)change->objects;
        if (change->after && (!holder->largest || change->bytes > holder->largest->bytes))
            holder->largest = change;
    }
}

static struct cell copy_of_steps(struct cell steps)
{
    struct buffer text = {0};
    for (uint64_t i = 0; i < steps.number; i++)
        buffer_add(&text, steps.text + text.size, strlen(steps.text + text.size) + 1);
    return (struct cell){.number = steps.number, .text = buffer_take(&text)};
}

void holdings_compare(struct table *table, const struct holdings *before,
                      const struct holdings *after)
{
    struct comparison c = {0};
    profile_init(&c.steps);
    add_side(&c, before, false);
    add_side(&c, after, true);
    struct holder *holders = xcalloc(arrlenu(c.steps.nodes), sizeof(*holders));
    sum_holders(&c, holders);
    for (uint32_t node = 1; node < arrlenu(c.steps.nodes); node++) {
        if ((int64_t)holders[node].bytes <= 0 || !holders[node].largest)
            continue;
        uint32_t root = node;
        while (c.steps.nodes[root].depth > 1)
            root = c.steps.nodes[root].parent;
        const struct path_group *largest = holders[node].largest->after;
        struct cell *row = table_add(table, TEXTS(profile_frame_of(&c.steps, root)->label,
                                                  profile_frame_of(&c.steps, node)->label,
                                                  after->steps.frames[largest->type].label));
        row[BYTES_CHANGE].number = holders[node].bytes;
        row[OBJECTS_CHANGE].number = holders[node].objects;
        row[PATH] = copy_of_steps(largest->path);
    }
    table_sort(table, BYTES_CHANGE, true);
    free(holders);
    idmap_free(&c.places);
    arrfree(c.changes);
    profile_free(&c.steps);
}
