#include "cli/analysis/event_reader.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"
#include "shared/base/clock.h"
#include "shared/naming/spelling.h"

enum { THROWN, RETHROWN, CAUGHT };
static const struct column totals_columns[] = {
    {"thrown", NULL, COLUMN_COUNT},
    {"rethrown", NULL, COLUMN_COUNT},
    {"caught", NULL, COLUMN_COUNT},
    {0},
};
static const struct column type_columns[] = {
    {"thrown", "Thrown", COLUMN_COUNT},
    {"rethrown", "Rethrows", COLUMN_COUNT},
    {"caught", "Caught", COLUMN_COUNT},
    {"type", "Type", COLUMN_TEXT},
    {0},
};
static const struct column site_columns[] = {
    {"thrown", "Thrown", COLUMN_COUNT},
    {"rethrown", "Rethrows", COLUMN_COUNT},
    {"type", "Type", COLUMN_TEXT},
    {"method", "From", COLUMN_TEXT},
    {0},
};
static const struct column message_columns[] = {
    {"thrown_there", NULL, COLUMN_COUNT},
    {"type", "Type", COLUMN_TEXT},
    {"method", "From", COLUMN_TEXT},
    {"message", "Message", COLUMN_TEXT},
    {0},
};
static const struct column unhandled_columns[] = {
    {"time_ns", NULL, COLUMN_TIMESTAMP}, {"type", NULL, COLUMN_TEXT},
    {"method", NULL, COLUMN_TEXT},       {"thread", NULL, COLUMN_TEXT},
    {"message", NULL, COLUMN_TEXT},      {0},
};

enum { COUNT, TIME, LONGEST };
static const struct column catcher_columns[] = {
    {"caught", "Caught", COLUMN_COUNT},         {"time_ns", "Since throw", COLUMN_DURATION},
    {"longest_ns", "Longest", COLUMN_DURATION}, {"type", "Type", COLUMN_TEXT},
    {"method", "Caught by", COLUMN_TEXT},       {0},
};
static const struct column block_columns[] = {
    {"runs", "Runs", COLUMN_COUNT},
    {"time_ns", "Time", COLUMN_DURATION},
    {"longest_ns", "Longest", COLUMN_DURATION},
    {"kind", "Block", COLUMN_TEXT},
    {"method", "In", COLUMN_TEXT},
    {0},
};

enum { TOTALS, UNHANDLED, TYPES, SITES, MESSAGES, CATCHERS, BLOCKS, TABLES };
static const struct table_type table_types[TABLES] = {
    {"totals", NULL, TABLE_FACTS, totals_columns},
    {"unhandled", NULL, TABLE_FACTS, unhandled_columns},
    {"types", "Exceptions by type", TABLE_DETAIL, type_columns},
    {"sites", "Where they were thrown", TABLE_HEADLINE, site_columns},
    {"messages", "Sample messages", TABLE_DETAIL, message_columns},
    {"catchers", "Where they were caught", TABLE_DETAIL, catcher_columns},
    {"blocks", "Filters, finally and catch blocks that they ran", TABLE_DETAIL, block_columns},
};

static void add_timed(struct cell *row, uint64_t count, const struct recorded_aggregate *aggregate)
{
    row[COUNT].number += count;
    row[TIME].number += aggregate->amount;
    cell_raise_to(&row[LONGEST], aggregate->largest);
}

static void add_throw(struct table **tables, const char *type, const char *site,
                      const struct recorded_aggregate *aggregate)
{
    struct cell *rows[] = {tables[TOTALS]->rows[0], table_find(tables[TYPES], TEXTS(type)),
                           table_find(tables[SITES], TEXTS(type, site))};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        rows[i][THROWN].number += aggregate->count;
        rows[i][RETHROWN].number += aggregate->detail ? aggregate->count : 0;
    }
}

static void add_aggregate(struct event_reader *reader, struct table **tables,
                          const struct recorded_aggregate *aggregate)
{
    struct event event = event_of_aggregate(reader, aggregate);
    if (!event_reader_selects(reader, event))
        return;
    const char *type = aggregate->subject ? event.names[0] : "[unknown]";
    const char *other = events_name(reader->events, aggregate->other);
    /*
     * For a dynamic method, the runtime reports only the end of a block, and does not name the
     * method.
     */
    const char *method = aggregate->other ? other : DYNAMIC_METHOD;
    switch (aggregate->kind) {
    case AGGREGATE_THROW:
        add_throw(tables, type, event_reader_site(reader, aggregate->node), aggregate);
        event_reader_weigh(reader, event, (struct leaf[]){{FRAME_TYPE, type}, {0}},
                           aggregate->count, 0);
        break;
    case AGGREGATE_MESSAGE:
        table_find(tables[MESSAGES],
                   TEXTS(type, event_reader_site(reader, aggregate->node), other));
        break;
    case AGGREGATE_CATCH:
        tables[TOTALS]->rows[0][CAUGHT].number += aggregate->count;
        table_find(tables[TYPES], TEXTS(type))[CAUGHT].number += aggregate->count;
        add_timed(table_find(tables[CATCHERS], TEXTS(type, method)), aggregate->count, aggregate);
        table_find(tables[BLOCKS], TEXTS("catch", method))[COUNT].number += aggregate->count;
        break;
    case AGGREGATE_FILTER:
    case AGGREGATE_FINALLY_BLOCK:
    case AGGREGATE_CATCH_BLOCK: {
        static const char *const kinds[] = {"filter", "finally", "catch"};
        add_timed(
            table_find(tables[BLOCKS], TEXTS(kinds[aggregate->kind - AGGREGATE_FILTER], method)),
            aggregate->count, aggregate);
        break;
    }
    default:
        break;
    }
}

/*
 * Finds the exception that ended the process, if any. The runtime sometimes catches an exception
 * that no method does, so we also require that the process ended soon afterwards.
 */
static const struct recorded_aggregate *find_fatal(const struct recorded_process *process)
{
    const uint64_t longest_death = 30 * NS_PER_S;
    const struct recorded_aggregate *aggregates = process->events.aggregates;
    const struct recorded_aggregate *fatal = NULL;
    bool *settled = xcalloc(arrlenu(process->threads) + 1, sizeof(*settled));
    for (size_t i = process->ended ? 0 : arrlenu(aggregates); !fatal && i-- > 0;) {
        if (aggregates[i].kind != AGGREGATE_ESCAPE || settled[aggregates[i].thread])
            continue;
        settled[aggregates[i].thread] = true;
        if (!aggregates[i].detail && aggregates[i].time + longest_death > process->last.time)
            fatal = &aggregates[i];
    }
    free(settled);
    return fatal;
}

static void add_unhandled(struct event_reader *reader, struct table *table)
{
    const struct recorded_aggregate *fatal = find_fatal(reader->process);
    if (!fatal)
        return;
    const char *type = events_name(reader->events, fatal->subject);
    const char *message = events_name(reader->events, fatal->other);
    const char *site = event_reader_site(reader, fatal->node);
    const char *thread = reader->threads[fatal->thread].label;
    table_add(table, TEXTS(type, site, thread, message))->number =
        event_reader_elapsed(reader, fatal->time);
    view_add_fact(reader->view, "Unhandled",
                  xformat("%s from %s, on thread %s, ended process %u%s%s", type, site, thread,
                          reader->process->pid, *message ? ": " : "", message));
}

static void read_process(struct event_reader *reader, void *context)
{
    struct table **tables = context;
    for (size_t i = 0; i < arrlenu(reader->events->aggregates); i++) {
        const struct recorded_aggregate *aggregate = &reader->events->aggregates[i];
        if (aggregate->kind >= AGGREGATE_THROW && aggregate->kind <= AGGREGATE_CATCH_BLOCK)
            add_aggregate(reader, tables, aggregate);
    }
    add_unhandled(reader, tables[UNHANDLED]);
}

static void forget_dynamic_times(struct table *table)
{
    for (size_t i = 0; i < arrlenu(table->rows); i++) {
        struct cell *row = table->rows[i];
        if (strcmp(row[table->width - 1].text, DYNAMIC_METHOD) == 0)
            row[TIME].number = row[LONGEST].number = NOT_KNOWN;
    }
}

static void rank_messages(struct table *messages, struct table *sites)
{
    enum { TYPE = 1, METHOD };
    for (size_t i = 0; i < arrlenu(messages->rows); i++) {
        struct cell *row = messages->rows[i];
        row[THROWN] = table_find(sites, TEXTS(row[TYPE].text, row[METHOD].text))[THROWN];
    }
    table_sort(messages, THROWN, true);
}

static void fill(struct view *view, const struct selection *selection)
{
    struct table **tables = view_add_tables(view, table_types, TABLES);
    const struct cell *totals = table_add(tables[TOTALS], NULL);
    event_reader_each(view, selection, read_process, tables);
    rank_messages(tables[MESSAGES], tables[SITES]);
    table_sort(tables[TYPES], THROWN, true);
    table_sort(tables[SITES], THROWN, true);
    table_sort(tables[CATCHERS], COUNT, true);
    table_sort(tables[BLOCKS], TIME, true);
    forget_dynamic_times(tables[CATCHERS]);
    forget_dynamic_times(tables[BLOCKS]);
    view_add_fact(view, "Exceptions",
                  xformat("%s thrown, counting %s rethrow%s; %s caught",
                          format_count(totals[THROWN].number).text,
                          format_count(totals[RETHROWN].number).text,
                          plural(totals[RETHROWN].number),
                          format_count(totals[CAUGHT].number).text));
}

const struct view_code exceptions_view_code = {.fill = fill, .by_route = "Throws"};
