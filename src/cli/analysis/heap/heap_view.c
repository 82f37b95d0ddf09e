#include "cli/analysis/heap/checks.h"
#include "cli/analysis/heap/holdings.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"

static const struct column totals_columns[] = {
    {"objects", NULL, COLUMN_COUNT},          {"bytes", NULL, COLUMN_BYTES},
    {"pause_ns", NULL, COLUMN_DURATION},      {"unrooted_objects", NULL, COLUMN_COUNT},
    {"duplicated_bytes", NULL, COLUMN_BYTES}, {0},
};
static const struct column type_columns[] = {
    {"retained_bytes", "Retained", COLUMN_BYTES},
    {"bytes", "Own", COLUMN_BYTES},
    {"objects", "Objects", COLUMN_COUNT},
    {"type", "Type", COLUMN_TEXT},
    {0},
};
static const struct column owner_columns[] = {
    {"retained_bytes", "Retained", COLUMN_BYTES},
    {"objects", "Objects", COLUMN_COUNT},
    {"type", "Owner, and its path from a root", COLUMN_TEXT},
    {"method", "Allocated in", COLUMN_TEXT},
    {"path", "", COLUMN_STEPS},
    {0},
};
static const struct column string_columns[] = {
    {"wasted_bytes", "Wasted", COLUMN_BYTES},
    {"copies", "Copies", COLUMN_COUNT},
    {"text", "Text", COLUMN_TEXT},
    {"owner", "Held by", COLUMN_TEXT},
    {0},
};
static const struct column site_columns[] = {
    {"bytes", "Own", COLUMN_BYTES},
    {"objects", "Objects", COLUMN_COUNT},
    {"type", "Type", COLUMN_TEXT},
    {"method", "Allocated in", COLUMN_TEXT},
    {0},
};
static const struct column path_columns[] = {
    {"bytes", "Own", COLUMN_BYTES},
    {"objects", "Objects", COLUMN_COUNT},
    {"type", "Type, and the path to the nearest one", COLUMN_TEXT},
    {"method", "Allocated in", COLUMN_TEXT},
    {"path", "", COLUMN_STEPS},
    {0},
};

static const struct column typical_columns[] = {
    {"objects", NULL, COLUMN_COUNT},
    {"type", NULL, COLUMN_TEXT},
    {"path", NULL, COLUMN_STEPS},
    {0},
};

static const struct column check_columns[] = {
    {"bytes", "Bytes", COLUMN_BYTES},
    {"objects", "Objects", COLUMN_COUNT},
    {"check", "Check", COLUMN_TEXT},
    {"type", NULL, COLUMN_TEXT},
    {"owner", "Owner, and a path from a root", COLUMN_TEXT},
    {"path", "", COLUMN_STEPS},
    {0},
};

static const struct table_type table_types[HEAP_TABLES] = {
    {"totals", NULL, TABLE_FACTS, totals_columns},
    {"types", "Types, by the memory that they keep alive", TABLE_HEADLINE, type_columns},
    {"owners", "Largest owners", TABLE_DETAIL, owner_columns},
    {"strings", "Duplicated strings", TABLE_DETAIL, string_columns},
    {"sites", "Where the objects were allocated", TABLE_DETAIL, site_columns},
    {"paths", "What holds them", TABLE_HEADLINE, path_columns},
    {"typical_paths", NULL, TABLE_FACTS, typical_columns},
    {"checks", "Leaks and waste", TABLE_DETAIL, check_columns},
};

static void add_sites(struct heap_reader *reader)
{
    const struct heap_graph *graph = &reader->graph;
    struct idmap rows = {0};
    for (uint32_t object = 1; graph->sites && object < graph->links.count; object++) {
        uint64_t key = idmap_pair(graph->types[object], heap_site_node(graph, object));
        if (!heap_site_node(graph, object) ||
            !traits_pass(reader->events->selection, reader->traits[graph->types[object]]))
            continue;
        struct cell *row = idmap_get_pointer(&rows, key);
        if (!row) {
            row = table_find(reader->tables[HEAP_SITES], TEXTS(heap_type_of(graph, object)->name,
                                                               heap_site_of(reader, object)));
            must(idmap_put_pointer(&rows, key, row));
        }
        row[ROW_BYTES].number += graph->sizes[object];
        row[ROW_OBJECTS].number++;
    }
    idmap_free(&rows);
}

static void prefetch_grouping(const struct heap_reader *reader, uint32_t index)
{
    const struct heap_paths *paths = &reader->paths;
    if (reader->graph.links.count - index <= PREFETCH_DISTANCE)
        return;
    uint32_t later = paths->order[index + PREFETCH_DISTANCE];
    prefetch(&paths->holders[later]);
    prefetch(&paths->links[later]);
    uint32_t soon = paths->order[index + PREFETCH_DISTANCE / 2];
    prefetch(&reader->graph.types[soon]);
    prefetch(&reader->graph.sizes[soon]);
    prefetch(&reader->roles[soon]);
    prefetch(&reader->retained[soon]);
    prefetch(&reader->tree.nodes[soon]);
    if (!paths->holders[soon])
        return;
    prefetch(&reader->graph.types[paths->holders[soon]]);
    prefetch(&reader->tree.nodes[paths->holders[soon]]);
    prefetch(&reader->graph.places[paths->links[soon]]);
}

static void group_by_path(struct heap_reader *reader, struct profile *steps)
{
    path_tree_start(&reader->tree, &reader->paths, steps);
    for (uint32_t i = 1; i < reader->graph.links.count; i++) {
        uint32_t object = reader->paths.order[i];
        prefetch_grouping(reader, i);
        path_tree_add(&reader->tree, object);
        if (reader->roles[object] & OBJECT_SELECTED)
            path_tree_count(&reader->tree, object)->retained +=
                reader->roles[object] & OBJECT_OUTERMOST ? reader->retained[object] : 0;
    }
}

static void read_whole_heap(struct heap_reader *reader)
{
    struct holdings *holdings = reader->events->view->holdings;
    heap_add_retention(reader);
    add_sites(reader);
    group_by_path(reader, &holdings->steps);
    heap_add_typical_paths(reader);
    heap_check_waste(reader);
    heap_check_leaks(reader);
    holdings_take(holdings, &reader->tree);
}

static void read_graph(struct heap_reader *reader)
{
    const struct recorded_type *types = reader->graph.snapshot->types;
    const struct selection *selection = reader->events->selection;
    reader->frames = xcalloc(arrlenu(types) + 1, sizeof(*reader->frames));
    reader->traits = xcalloc(arrlenu(types) + 1, sizeof(*reader->traits));
    for (size_t i = 0; i < arrlenu(types); i++) {
        reader->frames[i] = profile_frame(
            &reader->events->view->profile,
            (struct frame_identity){.kind = FRAME_TYPE, .name = types[i].name, .module = ""});
        reader->traits[i] = (uint8_t)traits_of_name(selection, types[i].name);
    }
    if (selection->why)
        heap_add_holders(reader);
    else
        read_whole_heap(reader);
    path_tree_free(&reader->tree);
    heap_paths_free(&reader->paths);
    free(reader->retained);
    free(reader->roles);
    free(reader->frames);
    free(reader->traits);
}

static void read_process(struct event_reader *events, void *tables)
{
    const struct recorded_snapshot *snapshot = &events->process->snapshot;
    struct heap_reader reader = {.events = events, .tables = tables};
    const char *fault = heap_graph_load(&reader.graph, snapshot);
    if (fault && arrlenu(events->view->processes) == 1)
        events->view->fault = xformat("the snapshot cannot be shown: %s.", fault);
    else if (fault)
        view_add_note(events->view, xformat("The snapshot of process %u is left out: %s.",
                                            events->process->pid, fault));
    if (!fault)
        read_graph(&reader);
    heap_graph_free(&reader.graph);
    reader.tables[HEAP_TOTALS]->rows[0][TOTAL_PAUSE].number += snapshot->pause;
    if (snapshot->pause_count > 1)
        view_add_note(events->view, xformat("The pause is the sum of %s: the runtime also walked "
                                            "the heap in collections that came before ours.",
                                            format_count(snapshot->pause_count).text));
}

static void fill(struct view *view, const struct selection *selection)
{
    struct table **tables = view_add_tables(view, table_types, HEAP_TABLES);
    struct cell *totals = table_add(tables[HEAP_TOTALS], NULL);
    view->holdings = holdings_new();
    event_reader_each(view, selection, read_process, tables);
    view->lost_samples = 0;
    for (size_t i = HEAP_TYPES; i < HEAP_TABLES; i++)
        table_sort(tables[i], 0, true);
    if (selection->why && !view->samples && !view->fault)
        view->fault =
            xformat("no object's type matches `%s`. Try `*%s*`, or list the types with --top 0.",
                    selection->why, selection->why);
    view_add_fact(view, selection->why ? "Matching" : "Heap",
                  xformat("%s in %s object%s", format_bytes(totals[TOTAL_BYTES].number).text,
                          format_count(view->samples).text, plural(view->samples)));
    if (view->recording->is_gcdump)
        totals[TOTAL_PAUSE].number = totals[TOTAL_DUPLICATED].number = NOT_KNOWN;
    else
        view_add_fact(view, "Paused",
                      xformat("%s, for a full collection and the snapshot",
                              format_duration(totals[TOTAL_PAUSE].number).text));
    if (totals[TOTAL_UNROOTED].number)
        view_add_fact(view, "Unrooted",
                      xformat("%s object%s, to which no root that the runtime reported leads",
                              format_count(totals[TOTAL_UNROOTED].number).text,
                              plural(totals[TOTAL_UNROOTED].number)));
    if (totals[TOTAL_DUPLICATED].number && totals[TOTAL_DUPLICATED].number != NOT_KNOWN)
        view_add_fact(view, "Duplicated",
                      xformat("%s of strings", format_bytes(totals[TOTAL_DUPLICATED].number).text));
}

static bool is_in(const struct recorded_process *process)
{
    return process->snapshot.ended || process->snapshot.types;
}

const struct view_code heap_view_code = {.fill = fill, .is_in = is_in};
