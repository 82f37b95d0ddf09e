#include "cli/analysis/allocations.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"

enum { BYTES, OBJECTS, LARGE, SAMPLES };
#define FIGURES                                                             \
    {"bytes", "Bytes", COLUMN_BYTES}, {"objects", "Objects", COLUMN_COUNT}, \
        {"large_bytes", "Large", COLUMN_BYTES},                             \
    {                                                                       \
        "samples", NULL, COLUMN_COUNT                                       \
    }

static const struct column totals_columns[] = {FIGURES, {0}};
static const struct column type_columns[] = {FIGURES, {"type", "Type", COLUMN_TEXT}, {0}};
static const struct column site_columns[] = {
    FIGURES, {"type", "Type", COLUMN_TEXT}, {"method", "Allocated in", COLUMN_TEXT}, {0}};

enum { TOTALS, SITES, TYPES, TABLES };
static const struct table_type table_types[TABLES] = {
    {"totals", NULL, TABLE_FACTS, totals_columns},
    {"sites", "Most allocated, by type and method", TABLE_HEADLINE, site_columns},
    {"types", "By type", TABLE_DETAIL, type_columns},
};

struct alloc_reading {
    struct table **tables;
    bool lacks_sizes;
};

static void read_process(struct event_reader *reader, void *context)
{
    struct alloc_reading *reading = context;
    struct table **tables = reading->tables;
    double left_over = 0.5;
    for (size_t i = 0; i < arrlenu(reader->events->aggregates); i++) {
        const struct recorded_aggregate *aggregate = &reader->events->aggregates[i];
        struct event event = event_of_aggregate(reader, aggregate);
        bool is_large = aggregate->kind == AGGREGATE_LARGE_ALLOCATION;
        if ((aggregate->kind != AGGREGATE_ALLOCATION && !is_large) ||
            !event_reader_selects(reader, event))
            continue;
        uint64_t objects = allocations_estimate_count(aggregate, &left_over);
        reading->lacks_sizes |= reader->process->is_from_trace && !aggregate->detail;
        struct cell *rows[] = {
            tables[TOTALS]->rows[0], table_find(tables[TYPES], TEXTS(event.names[0])),
            table_find(tables[SITES],
                       TEXTS(event.names[0], event_reader_site(reader, aggregate->node)))};
        for (size_t n = 0; n < COUNT_OF(rows); n++) {
            rows[n][BYTES].number += aggregate->amount;
            rows[n][OBJECTS].number += objects;
            rows[n][LARGE].number += is_large ? aggregate->amount : 0;
            rows[n][SAMPLES].number += aggregate->count;
        }
        const struct leaf leaves[] = {
            {FRAME_GROUP, "[large object heap]"}, {FRAME_TYPE, event.names[0]}, {0}};
        event_reader_weigh_as(reader, event, leaves + !is_large, aggregate->count,
                              reader->view->unit == UNIT_COUNT ? objects : aggregate->amount);
    }
}

/*
 * An old runtime's allocation ticks do not have the object's size, so we cannot work out the number
 * of objects.
 */
static void forget_objects(struct view *view)
{
    for (size_t i = 0; i < TABLES; i++) {
        for (size_t row = 0; row < arrlenu(view->tables[i]->rows); row++)
            view->tables[i]->rows[row][OBJECTS].number = NOT_KNOWN;
    }
    if (view->unit == UNIT_COUNT)
        view_add_note(view,
                      xstrdup("This trace has no sizes of objects, so the counts are of ticks."));
}

static void fill(struct view *view, const struct selection *selection)
{
    struct table **tables = view_add_tables(view, table_types, TABLES);
    const struct cell *totals = table_add(tables[TOTALS], NULL);
    struct alloc_reading reading = {tables, false};
    event_reader_each(view, selection, read_process, &reading);
    table_sort(tables[SITES], BYTES, true);
    table_sort(tables[TYPES], BYTES, true);
    struct buffer text = {0};
    buffer_add_text(&text, format_bytes(totals[BYTES].number).text);
    if (reading.lacks_sizes)
        forget_objects(view);
    else
        buffer_add_format(&text, " in %s objects", format_count(totals[OBJECTS].number).text);
    if (totals[LARGE].number)
        buffer_add_format(&text, "; %s of that on the large object heap",
                          format_share(totals[LARGE].number, totals[BYTES].number).text);
    view_add_fact(view, "Allocated", buffer_take(&text));
    allocations_describe_method(view);
}

const struct view_code alloc_view_code = {.fill = fill, .by_route = "Bytes allocated"};
