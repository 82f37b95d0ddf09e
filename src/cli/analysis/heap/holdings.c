/*
 * A leak of orders adds bytes under every field of an order, but the user is looking for the one
 * field in which the orders pile up. We find it as the last owner on the path that leads to the
 * same number of objects in both snapshots.
 *
 * The shortest path to a service's cache may go through a timer in one snapshot, and through a
 * request in the next. So we compare what a field holds, whichever path leads to the field.
 */
#include "cli/analysis/heap/holdings.h"

#include "cli/support/memory.h"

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
    arrfree(holdings->groups);
    free(holdings);
}

void holdings_take(struct holdings *holdings, const struct path_tree *tree)
{
    for (size_t i = 0; i < arrlenu(tree->groups); i++)
        arrput(holdings->groups, tree->groups[i]);
}

/* The change of one type, at one step, under one holder. */
struct change {
    uint32_t holder; /* this and the next are frames */
    uint32_t type;
    uint64_t bytes; /* this and the next are signed */
    uint64_t objects;
    struct path_group example; /* the largest such group in the second snapshot */
};

struct comparison {
    struct profile steps;
    struct path_group *groups[2]; /* before and after, with the nodes and frames of `steps` */
    struct change *changes;
};

static struct path_group *join_side(struct profile *steps, const struct holdings *side)
{
    uint32_t *nodes = profile_add_stacks(steps, &side->steps);
    struct path_group *groups = NULL;
    for (size_t i = 0; i < arrlenu(side->groups); i++) {
        arrput(groups, side->groups[i]);
        groups[i].node = nodes[groups[i].node];
        groups[i].type = profile_frame(steps, side->steps.frames[groups[i].type].is);
    }
    free(nodes);
    return groups;
}

/* Returns for each node the frame of the holder that answers for it. */
static uint32_t *find_holders(const struct comparison *c)
{
    const struct profile_node *nodes = c->steps.nodes;
    uint64_t *gained = xcalloc(arrlenu(c->steps.frames), sizeof(*gained));
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < arrlenu(c->groups[side]); i++) {
            const struct path_group *group = &c->groups[side][i];
            gained[nodes[group->node].frame] += side ? group->objects : -group->objects;
        }
    }
    uint32_t *holders = xcalloc(arrlenu(nodes), sizeof(*holders));
    for (uint32_t node = 1; node < arrlenu(nodes); node++) {
        bool answers = nodes[node].parent == PROFILE_ROOT ||
                       (!gained[nodes[node].frame] && path_tree_is_owner(&c->steps, node));
        holders[node] = answers ? nodes[node].frame : holders[nodes[node].parent];
    }
    free(gained);
    return holders;
}

static void find_changes(struct comparison *c)
{
    uint32_t *holders = find_holders(c);
    struct idmap places = {0};
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < arrlenu(c->groups[side]); i++) {
            const struct path_group *group = &c->groups[side][i];
            uint32_t parts[] = {holders[group->node], c->steps.nodes[group->node].frame,
                                group->type};
            uint64_t key = hash_bytes(0, parts, sizeof(parts)) | 1;
            uint64_t place = idmap_get(&places, key);
            if (!place) {
                arrput(c->changes, ((struct change){.holder = parts[0], .type = group->type}));
                must(idmap_put(&places, key, place = arrlenu(c->changes)));
            }
            struct change *change = &c->changes[place - 1];
            change->bytes += side ? group->bytes : -group->bytes;
            change->objects += side ? group->objects : -group->objects;
            if (side && group->bytes > change->example.bytes)
                change->example = *group;
        }
    }
    idmap_free(&places);
    free(holders);
}

static struct cell path_to(const struct profile *steps, uint32_t end)
{
    uint32_t *nodes = NULL;
    for (uint32_t node = end; node != PROFILE_ROOT; node = steps->nodes[node].parent)
        arrput(nodes, node);
    struct buffer text = {0};
    size_t count = arrlenu(nodes);
    size_t shown = (size_t)2 * STEPS_AT_EACH_END;
    size_t left_out = count > shown + 1 ? count - shown : 0;
    for (size_t i = count; i-- > 0; buffer_add_byte(&text, 0)) {
        if (left_out && i == count - 1 - STEPS_AT_EACH_END) {
            buffer_add_format(&text, "(%zu more steps)", left_out);
            i = STEPS_AT_EACH_END;
        } else {
            buffer_add_text(&text, profile_frame_of(steps, nodes[i])->label);
        }
    }
    arrfree(nodes);
    return (struct cell){.number = count - left_out + (left_out > 0), .text = buffer_take(&text)};
}

void holdings_compare(struct table *table, const struct holdings *before,
                      const struct holdings *after)
{
    struct comparison c = {0};
    profile_init(&c.steps);
    c.groups[0] = join_side(&c.steps, before);
    c.groups[1] = join_side(&c.steps, after);
    find_changes(&c);
    struct holder {
        uint64_t bytes;
        uint64_t objects;
        const struct change *largest;
    } *holders = xcalloc(arrlenu(c.steps.frames), sizeof(*holders));
    for (size_t i = 0; i < arrlenu(c.changes); i++) {
        const struct change *change = &c.changes[i];
        struct holder *holder = &holders[change->holder];
        holder->bytes += change->bytes;
        holder->objects += change->objects;
        if ((int64_t)change->bytes > (holder->largest ? (int64_t)holder->largest->bytes : 0))
            holder->largest = change;
    }
    for (size_t frame = 0; frame < arrlenu(c.steps.frames); frame++) {
        const struct change *largest = holders[frame].largest;
        if ((int64_t)holders[frame].bytes <= 0 || !largest)
            continue;
        struct cell path = path_to(&c.steps, largest->example.node);
        struct cell *row = table_add(table, TEXTS(path.text, c.steps.frames[frame].label,
                                                  c.steps.frames[largest->type].label));
        row[BYTES_CHANGE].number = holders[frame].bytes;
        row[OBJECTS_CHANGE].number = holders[frame].objects;
        row[PATH] = path;
    }
    table_sort(table, BYTES_CHANGE, true);
    free(holders);
    arrfree(c.changes);
    arrfree(c.groups[0]);
    arrfree(c.groups[1]);
    profile_free(&c.steps);
}
