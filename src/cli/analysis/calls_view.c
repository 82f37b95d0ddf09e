#include "cli/analysis/event_reader.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"

enum { CALLS, SELF, TOTAL, EACH };
static const struct column totals_columns[] = {
    {"calls", NULL, COLUMN_COUNT},
    {"time_ns", NULL, COLUMN_DURATION},
    {"hook_ps", NULL, COLUMN_COUNT},
    {0},
};
static const struct column method_columns[] = {
    {"calls", "Calls", COLUMN_COUNT},       {"self_ns", "Self", COLUMN_DURATION},
    {"total_ns", "Total", COLUMN_DURATION}, {"each_ns", "Each", COLUMN_DURATION},
    {"method", "Method", COLUMN_TEXT},      {0},
};

enum { HOOK_COST = 2 };

enum { TOTALS, METHODS, TABLES };
static const struct table_type table_types[TABLES] = {
    {"totals", NULL, TABLE_FACTS, totals_columns},
    {"methods", "Traced methods, by self time", TABLE_HEADLINE, method_columns},
};

static bool is_outermost(const struct event_reader *reader, uint32_t node)
{
    const uint32_t *frames = reader->mapper.frames;
    const struct stack_links *links = &reader->mapper.links;
    uint32_t caller = stack_links_caller(links, node);
    while (caller && frames[caller] != frames[node])
        caller = stack_links_caller(links, caller);
    return !caller;
}

static struct cell *row_of(const struct event_reader *reader, struct table *methods, uint32_t node)
{
    return table_find(methods, TEXTS(event_reader_frame(reader, node)));
}

/*
 * A node's id is higher than its caller's, so a backward loop has summed each subtree by the time
 * it reaches the subtree's root.
 */
static void add_totals(const struct event_reader *reader, struct table *methods, uint64_t *times)
{
    for (uint32_t node = (uint32_t)arrlenu(reader->process->nodes); node > 0; node--) {
        if (!times[node])
            continue;
        if (is_outermost(reader, node))
            row_of(reader, methods, node)[TOTAL].number += times[node];
        times[stack_links_caller(&reader->mapper.links, node)] += times[node];
    }
}

/*
 * The agent marks the methods whose calls it could not all see. The mark holds for the whole
 * recording, so we apply no filter of threads or times to it.
 */
static void mark_lower_bounds(struct event_reader *reader, struct table **tables)
{
    for (size_t i = 0; i < arrlenu(reader->events->aggregates); i++) {
        const struct recorded_aggregate *aggregate = &reader->events->aggregates[i];
        if (aggregate->kind != AGGREGATE_CALLS || !aggregate->node || !aggregate->detail ||
            !traits_pass(reader->selection, reader->mapper.traits[aggregate->node]))
            continue;
        struct cell *row = row_of(reader, tables[METHODS], aggregate->node);
        struct cell *totals = tables[TOTALS]->rows[0];
        row[CALLS].is_lower_bound = row[SELF].is_lower_bound = row[TOTAL].is_lower_bound = true;
        totals[CALLS].is_lower_bound = totals[SELF].is_lower_bound = true;
        reader->view->is_lower_bound = true;
    }
}

static void read_process(struct event_reader *reader, void *context)
{
    /*
     * Formats such as folded have only stacks, so a leaf frame is the only way to mark a lower
     * bound in them.
     */
    static const struct leaf lower_bound[] = {{FRAME_GROUP, "[at least]"}, {0}};
    struct table **tables = context;
    mark_lower_bounds(reader, tables);
    struct cell *totals = tables[TOTALS]->rows[0];
    uint64_t *times = xcalloc(arrlenu(reader->process->nodes) + 1, sizeof(*times));
    for (size_t i = 0; i < arrlenu(reader->events->aggregates); i++) {
        const struct recorded_aggregate *aggregate = &reader->events->aggregates[i];
        struct event event = event_of_aggregate(reader, aggregate);
        if (aggregate->kind == AGGREGATE_CALL_COST)
            totals[HOOK_COST].number = aggregate->detail;
        /* Resumed work that is not traced has a method only in a physical stack: its completer. */
        uint32_t node = stack_links_leaf(&reader->mapper.links, aggregate->node);
        if (aggregate->kind != AGGREGATE_CALLS || !node || !event_reader_selects(reader, event))
            continue;
        struct cell *row = row_of(reader, tables[METHODS], node);
        struct cell *rows[] = {totals, row};
        for (size_t n = 0; n < COUNT_OF(rows); n++) {
            rows[n][CALLS].number += aggregate->count;
            rows[n][SELF].number += aggregate->amount;
        }
        times[node] += aggregate->amount;
        event_reader_weigh(reader, event, row[CALLS].is_lower_bound ? lower_bound : NULL,
                           aggregate->count, aggregate->amount);
    }
    add_totals(reader, tables[METHODS], times);
    free(times);
}

static void fill(struct view *view, const struct selection *selection)
{
    struct table **tables = view_add_tables(view, table_types, TABLES);
    struct cell *totals = table_add(tables[TOTALS], NULL);
    totals[HOOK_COST].number = NOT_KNOWN;
    struct selection of_probes = *selection;
    of_probes.is_of_probes = true;
    event_reader_each(view, &of_probes, read_process, tables);
    for (size_t i = 0; i < arrlenu(tables[METHODS]->rows); i++) {
        struct cell *row = tables[METHODS]->rows[i];
        uint64_t calls = row[CALLS].number;
        row[EACH].number = calls ? (row[TOTAL].number + calls / 2) / calls : NOT_KNOWN;
    }
    table_sort(tables[METHODS], SELF, true);
    struct buffer text = {0};
    buffer_add_format(&text, "%s%s, taking %s by the clock, summed over threads",
                      view->is_lower_bound ? "at least " : "",
                      format_count(totals[CALLS].number).text,
                      format_duration(totals[SELF].number).text);
    if (totals[HOOK_COST].number != NOT_KNOWN)
        buffer_add_format(&text, ", without the %.0f ns that tracing each one took",
                          (double)totals[HOOK_COST].number / 1000);
    view_add_fact(view, "Calls", buffer_take(&text));
}

const struct view_code calls_view_code = {.fill = fill};
