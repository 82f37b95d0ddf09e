/*
 * Works out the retained size of each object and each type, which is the memory that would be freed
 * together with it.
 */
#include "cli/analysis/heap/dominators.h"
#include "cli/analysis/heap/heap_tables.h"
#include "cli/support/memory.h"

/*
 * Without a limit on depth, a chain in which two types alternate would make a stack as deep as the
 * chain is long.
 */
enum { MAX_DEPTH = 200, MAX_NODES = 1000000, OWNERS = 50 };

struct retention {
    struct heap_reader *reader;
    struct dominators tree;
    /* These arrays are indexed by rank. The sums count only what the selection includes. */
    uint32_t *types;
    uint64_t *bytes;
    uint32_t *objects;
    uint8_t *roles;
};

static uint32_t frame_at(const struct retention *r, uint32_t rank)
{
    return r->reader->frames[r->types[rank]];
}

static uint32_t node_under(struct profile *profile, uint32_t parent, uint32_t frame,
                           uint32_t marker)
{
    const struct profile_node *above = &profile->nodes[parent];
    if (parent != PROFILE_ROOT && above->frame == frame)
        return parent;
    if (above->parent != PROFILE_ROOT && profile->nodes[above->parent].frame == marker)
        return profile_child(profile, above->parent, frame);
    if (parent != PROFILE_ROOT &&
        (above->depth >= MAX_DEPTH || arrlenu(profile->nodes) >= MAX_NODES))
        parent = profile_child(profile, parent, marker);
    return profile_child(profile, parent, frame);
}

/*
 * Returns a map from each object that is in a static field to one such link, plus one. A thread's
 * field is the last choice.
 */
static struct idmap static_links(const struct heap_graph *graph)
{
    struct idmap links = {0};
    for (uint32_t link = graph->links.starts[1]; link-- > 0;) {
        const struct recorded_root *root = heap_root_of(graph, link);
        uint32_t object = graph->links.targets[link];
        if (root->kind == ROOT_STATIC &&
            (root->key != STATIC_OF_THREAD || !idmap_get(&links, object)))
            must(idmap_put(&links, object, link + 1));
    }
    return links;
}

static uint32_t node_of_static(struct heap_reader *reader, uint32_t link)
{
    struct profile *profile = &reader->events->view->profile;
    struct buffer name = {0};
    heap_root_add_name(heap_root_of(&reader->graph, link), "", &name);
    uint32_t frame = profile_frame(
        profile,
        (struct frame_identity){.kind = FRAME_GROUP, .name = buffer_text(&name), .module = ""});
    buffer_free(&name);
    return profile_child(profile, PROFILE_ROOT, frame);
}

static void weigh_objects(struct retention *r)
{
    struct heap_reader *reader = r->reader;
    struct profile *profile = &reader->events->view->profile;
    uint32_t *nodes = xcalloc(r->tree.count, sizeof(*nodes));
    uint8_t *traits = xcalloc(r->tree.count, sizeof(*traits));
    uint32_t marker = profile_frame(
        profile,
        (struct frame_identity){.kind = FRAME_MARKER, .name = "[truncated]", .module = ""});
    struct idmap statics = static_links(&reader->graph);
    for (uint32_t rank = 1; rank < r->tree.count; rank++) {
        uint32_t parent = r->tree.parents[rank];
        uint32_t link = parent ? NO_LINK : (uint32_t)idmap_get(&statics, r->tree.nodes[rank]) - 1;
        uint32_t above = link == NO_LINK ? nodes[parent] : node_of_static(reader, link);
        nodes[rank] = node_under(profile, above, frame_at(r, rank), marker);
        traits[rank] =
            traits[parent] | reader->traits[r->types[rank]] | heap_traits_of_root(reader, link);
        if (traits_pass(reader->events->selection, traits[rank])) {
            r->objects[rank] = 1;
            r->roles[rank] = OBJECT_SELECTED;
            heap_weigh(reader, nodes[rank], 1, r->bytes[rank]);
        } else {
            r->bytes[rank] = 0;
        }
    }
    idmap_free(&statics);
    free(nodes);
    free(traits);
}

struct type_sum {
    uint64_t objects;
    uint64_t bytes;
    uint64_t retained;
    uint32_t open; /* how many of the current object's dominators have this type */
};

/*
 * An object that is dominated by another of its own type is already part of that one's retained
 * bytes, so we count only the outermost.
 */
static void add_types(struct retention *r, struct type_sum *sums)
{
    const uint32_t *parents = r->tree.parents;
    for (uint32_t rank = 1; rank < r->tree.count; rank++) {
        sums[frame_at(r, rank)].objects += r->objects[rank];
        sums[frame_at(r, rank)].bytes += r->bytes[rank];
    }
    for (uint32_t rank = r->tree.count - 1; rank > 0; rank--) {
        r->bytes[parents[rank]] += r->bytes[rank];
        r->objects[parents[rank]] += r->objects[rank];
    }
    for (uint32_t rank = 1; rank < r->tree.count; rank++) {
        for (uint32_t left = rank - 1; left != parents[rank]; left = parents[left])
            sums[frame_at(r, left)].open--;
        struct type_sum *sum = &sums[frame_at(r, rank)];
        if (sum->open++ == 0) {
            r->roles[rank] |= OBJECT_OUTERMOST;
            sum->retained += r->bytes[rank];
        }
    }
    const struct profile_frame *frames = r->reader->events->view->profile.frames;
    for (size_t frame = 0; frame < arrlenu(frames); frame++) {
        if (!sums[frame].objects && !sums[frame].retained)
            continue;
        struct cell *row = table_find(r->reader->tables[HEAP_TYPES], TEXTS(frames[frame].label));
        row[TYPE_RETAINED].number += sums[frame].retained;
        row[TYPE_BYTES].number += sums[frame].bytes;
        row[TYPE_OBJECTS].number += sums[frame].objects;
    }
}

/* Inserts the object into the list of those that retain the most, which is sorted largest first. */
static void offer_owner(const struct retention *r, uint32_t *owners, uint32_t rank)
{
    size_t place = OWNERS;
    for (; place > 0 && (!owners[place - 1] || r->bytes[owners[place - 1]] < r->bytes[rank]);
         place--)
        owners[place] = owners[place - 1];
    owners[place] = rank;
}

/*
 * Finds the owners, which are the objects at which the retained memory branches out. We skip an
 * object that retains nearly all its bytes through one other object, because it is only a step on
 * the path to that one, unless the two are nodes of one linked list. We also skip the small
 * elements of an array, since the array itself is the better answer.
 */
static void find_owners(const struct retention *r, uint32_t owners[OWNERS + 1])
{
    enum { STEP = 1, AMONG_MANY = 2 };
    uint8_t *marks = xcalloc(r->tree.count, sizeof(*marks));
    for (uint32_t rank = 1; rank < r->tree.count; rank++) {
        uint32_t parent = r->tree.parents[rank];
        uint64_t fifth = r->bytes[parent] / 5;
        bool in_array =
            parent && r->reader->graph.snapshot->types[r->types[parent]].form == HEAP_FORM_ARRAY;
        marks[rank] =
            (marks[parent] & AMONG_MANY) || (in_array && r->bytes[rank] < fifth) ? AMONG_MANY : 0;
        marks[parent] |=
            (r->roles[rank] & OBJECT_OUTERMOST) && r->bytes[rank] > r->bytes[parent] - fifth ? STEP
                                                                                             : 0;
    }
    for (uint32_t rank = 1; rank < r->tree.count; rank++) {
        if (!marks[rank] && (r->roles[rank] & OBJECT_OUTERMOST) && r->bytes[rank])
            offer_owner(r, owners, rank);
    }
    free(marks);
}

void heap_add_retention(struct heap_reader *reader)
{
    struct retention r = {.reader = reader};
    dominators_find(&r.tree, &reader->graph.links);
    r.bytes = xcalloc(r.tree.count, sizeof(*r.bytes));
    r.objects = xcalloc(r.tree.count, sizeof(*r.objects));
    r.roles = xcalloc(r.tree.count, sizeof(*r.roles));
    r.types = xcalloc(r.tree.count, sizeof(*r.types));
    /* A loop that does nothing else lets the processor wait for many of these reads at once. */
    for (uint32_t rank = 1; rank < r.tree.count; rank++) {
        r.types[rank] = reader->graph.types[r.tree.nodes[rank]];
        r.bytes[rank] = reader->graph.sizes[r.tree.nodes[rank]];
    }
    reader->tables[HEAP_TOTALS]->rows[0][TOTAL_UNROOTED].number += r.tree.unreached;
    weigh_objects(&r);
    struct type_sum *sums = xcalloc(arrlenu(reader->events->view->profile.frames), sizeof(*sums));
    add_types(&r, sums);
    free(sums);

    uint32_t owners[OWNERS + 1] = {0};
    struct cell *rows[OWNERS];
    size_t count = 0;
    for (find_owners(&r, owners); count < OWNERS && owners[count]; count++) {
        uint32_t rank = owners[count];
        owners[count] = r.tree.nodes[rank];
        rows[count] = table_add(reader->tables[HEAP_OWNERS],
                                TEXTS(heap_type_of(&reader->graph, owners[count])->name,
                                      heap_site_of(reader, owners[count])));
        rows[count][ROW_BYTES].number = r.bytes[rank];
        rows[count][ROW_OBJECTS].number = r.objects[rank];
    }
    free(r.objects);
    free(r.types);
    reader->roles = xcalloc(r.tree.count, sizeof(*reader->roles));
    reader->retained = xcalloc(r.tree.count, sizeof(*reader->retained));
    for (uint32_t rank = 0; rank < r.tree.count; rank++) {
        reader->retained[r.tree.nodes[rank]] = r.bytes[rank];
        reader->roles[r.tree.nodes[rank]] = r.roles[rank];
    }
    free(r.bytes);
    free(r.roles);
    dominators_free(&r.tree);

    heap_paths_find(&reader->paths, &reader->graph);
    for (size_t i = 0; i < count; i++)
        rows[i][ROW_PATH] = heap_paths_cell(&reader->paths, owners[i]);
}
