/*
 * The view of a collector that has no view code of its own. It shows the stacks of one kind of
 * aggregate, with each aggregate's subject as the leaf, and sums them by subject and by method.
 */
#include "cli/analysis/event_reader.h"
#include "cli/support/memory.h"

/* A view of counts has only the first figure, a view of bytes two, and a view of time all three. */
enum { COUNT, AMOUNT, LONGEST, MOST_FIGURES };
enum { TOTALS, SUBJECTS, SITES, TABLES };

/* The headings depend on the collector's descriptor, so these cannot be static. */
struct generic_tables {
    struct table_type types[TABLES];
    struct column columns[TABLES][MOST_FIGURES + 3]; /* with a subject, a method and the end */
};

static void describe_columns(struct column *column, const struct collector_view *described,
                             size_t table)
{
    *column++ = (struct column){"count", "Count", COLUMN_COUNT};
    if (described->unit == UNIT_BYTES)
        *column++ = (struct column){"bytes", "Bytes", COLUMN_BYTES};
    if (described->unit == UNIT_NANOSECONDS) {
        *column++ = (struct column){"time_ns", "Time", COLUMN_DURATION};
        *column++ = (struct column){"longest_ns", "Longest", COLUMN_DURATION};
    }
    if (table != TOTALS && described->subject)
        *column++ = (struct column){"subject", described->subject, COLUMN_TEXT};
    if (table == SITES)
        *column = (struct column){"method", "In", COLUMN_TEXT};
}

static struct table **add_tables(struct view *view, const struct collector_view *described)
{
    struct generic_tables *made = xcalloc(1, sizeof(*made));
    made->types[TOTALS] = (struct table_type){"totals", NULL, TABLE_FACTS, made->columns[TOTALS]};
    made->types[SUBJECTS] =
        (struct table_type){"subjects", described->title, TABLE_HEADLINE, made->columns[SUBJECTS]};
    made->types[SITES] =
        (struct table_type){"sites", "By method", TABLE_HEADLINE, made->columns[SITES]};
    for (size_t table = 0; table < TABLES; table++)
        describe_columns(made->columns[table], described, table);
    view->table_types = made;
    return view_add_tables(view, made->types, TABLES);
}

static void add_to_row(struct cell *row, enum unit unit, const struct recorded_aggregate *aggregate)
{
    row[COUNT].number += aggregate->count;
    if (unit != UNIT_COUNT)
        row[AMOUNT].number += aggregate->amount;
    if (unit == UNIT_NANOSECONDS)
        cell_raise_to(&row[LONGEST], aggregate->largest);
}

static void read_process(struct event_reader *reader, void *context)
{
    struct table **tables = context;
    const struct collector_view *described = &reader->view->type->descriptor->view;
    for (size_t i = 0; i < arrlenu(reader->events->aggregates); i++) {
        const struct recorded_aggregate *aggregate = &reader->events->aggregates[i];
        struct event event = event_of_aggregate(reader, aggregate);
        if (aggregate->kind != described->kind || !event_reader_selects(reader, event))
            continue;
        const char *subject = aggregate->subject ? event.names[0] : "[none]";
        const char *site = event_reader_site(reader, aggregate->node);
        add_to_row(tables[TOTALS]->rows[0], described->unit, aggregate);
        if (described->subject) {
            add_to_row(table_find(tables[SUBJECTS], TEXTS(subject)), described->unit, aggregate);
            add_to_row(table_find(tables[SITES], TEXTS(subject, site)), described->unit, aggregate);
        } else {
            add_to_row(table_find(tables[SITES], TEXTS(site)), described->unit, aggregate);
        }
        /* An aggregate with neither a subject nor a stack needs a frame to carry its weight. */
        bool has_leaf = aggregate->subject || !aggregate->node;
        const struct leaf leaves[] = {{FRAME_GROUP, subject}, {0}};
        event_reader_weigh(reader, event, has_leaf ? leaves : NULL, aggregate->count,
                           aggregate->amount);
    }
}

static void fill(struct view *view, const struct selection *selection)
{
    const struct collector_view *described = &view->type->descriptor->view;
    struct table **tables = add_tables(view, described);
    const struct cell *totals = table_add(tables[TOTALS], NULL);
    event_reader_each(view, selection, read_process, tables);
    size_t weight = described->unit == UNIT_COUNT ? COUNT : AMOUNT;
    table_sort(tables[SUBJECTS], weight, true);
    table_sort(tables[SITES], weight, true);

    struct buffer text = {0};
    buffer_add_format(&text, "%s: ", described->title);
    if (weight == AMOUNT)
        buffer_add_format(&text, "%s in ",
                          format_weight(described->unit, totals[AMOUNT].number).text);
    buffer_add_format(&text, "%s event%s", format_count(totals[COUNT].number).text,
                      plural(totals[COUNT].number));
    view_add_fact(view, "Total", buffer_take(&text));
}

const struct view_code generic_view_code = {.fill = fill};
