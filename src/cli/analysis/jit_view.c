#include "cli/analysis/event_reader.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"

enum { TIME, COUNT };

/*
 * Where each pair of columns starts in the totals. A pair has a time at offset TIME and a count at
 * offset COUNT.
 */
enum {
    COMPILED = 0,
    PRECOMPILED = 2,
    ASSEMBLIES_LOADED = 4,
    TYPES_LOADED = 6,
    WHILE_COMPILING = 8,
    OWN
};
static const struct column totals_columns[] = {
    {"compile_ns", NULL, COLUMN_DURATION},
    {"compilations", NULL, COLUMN_COUNT},
    {"ready_to_run_ns", NULL, COLUMN_DURATION},
    {"ready_to_run_methods", NULL, COLUMN_COUNT},
    {"assembly_load_ns", NULL, COLUMN_DURATION},
    {"assemblies", NULL, COLUMN_COUNT},
    {"type_load_ns", NULL, COLUMN_DURATION},
    {"types", NULL, COLUMN_COUNT},
    {"loading_while_compiling_ns", NULL, COLUMN_DURATION},
    {"own_ns", NULL, COLUMN_DURATION},
    {0},
};
static const struct column assembly_columns[] = {
    {"compile_ns", "Compiling", COLUMN_DURATION},
    {"compilations", "Compiled", COLUMN_COUNT},
    {"ready_to_run_ns", NULL, COLUMN_DURATION},
    {"ready_to_run_methods", "ReadyToRun", COLUMN_COUNT},
    {"load_ns", "Loading", COLUMN_DURATION},
    {"loads", NULL, COLUMN_COUNT},
    {"assembly", "Assembly", COLUMN_TEXT},
    {0},
};
static const struct column tier_columns[] = {
    {"time_ns", "Time", COLUMN_DURATION},
    {"compilations", "Count", COLUMN_COUNT},
    {"tier", "Tier", COLUMN_TEXT},
    {0},
};
static const struct column method_columns[] = {
    {"time_ns", "Time", COLUMN_DURATION},
    {"compilations", "Count", COLUMN_COUNT},
    {"tier", "Tier", COLUMN_TEXT},
    {"method", "Method", COLUMN_TEXT},
    {0},
};
static const struct column precompiled_columns[] = {
    {"time_ns", "Time", COLUMN_DURATION},
    {"method", "Method", COLUMN_TEXT},
    {0},
};
static const struct column type_columns[] = {
    {"time_ns", "Time", COLUMN_DURATION},
    {"type", "Type", COLUMN_TEXT},
    {0},
};
static const struct column inline_columns[] = {
    {"places", "Places", COLUMN_COUNT},
    {"method", "Into", COLUMN_TEXT},
    {"inlined", "Inlined", COLUMN_TEXT},
    {0},
};

enum { TOTALS, TIERS, METHODS, ASSEMBLIES, TYPES, READY_TO_RUN, INLINING, TABLES };
static const struct table_type table_types[TABLES] = {
    {"totals", NULL, TABLE_FACTS, totals_columns},
    {"tiers", "Compile time by tier", TABLE_DETAIL, tier_columns},
    {"methods", "Slowest to compile", TABLE_HEADLINE, method_columns},
    {"assemblies", "By assembly", TABLE_DETAIL, assembly_columns},
    {"types", "Slowest types to load", TABLE_DETAIL, type_columns},
    {"ready_to_run", "Slowest ReadyToRun code to prepare", TABLE_DETAIL, precompiled_columns},
    {"inlining", "Inlining", TABLE_DETAIL, inline_columns},
};

#define TIERS_BY_VALUE                                                                            \
    "unknown tier|unoptimised|optimised|tier 0|tier 1|on-stack replacement|tier 0, instrumented|" \
    "tier 1, instrumented"

static void add(struct cell *cells, const struct recorded_aggregate *aggregate)
{
    cells[TIME].number += aggregate->amount;
    cells[COUNT].number += aggregate->count;
}

static void add_to_assembly(struct table **tables, size_t column, const char *assembly,
                            const struct recorded_aggregate *aggregate)
{
    add(tables[TOTALS]->rows[0] + column, aggregate);
    add(table_find(tables[ASSEMBLIES], TEXTS(*assembly ? assembly : "[none]")) + column, aggregate);
}

static void add_compilation(struct event_reader *reader, struct table **tables, struct event event,
                            const struct recorded_aggregate *aggregate)
{
    struct short_text tier = format_choice(TIERS_BY_VALUE, aggregate->detail);
    add(table_find(tables[TIERS], TEXTS(tier.text)), aggregate);
    add(table_find(tables[METHODS], TEXTS(tier.text, event.names[0])), aggregate);
    char *group = xformat("[%s]", tier.text);
    event_reader_weigh(reader, event,
                       (struct leaf[]){{FRAME_GROUP, group}, {FRAME_MANAGED, event.names[0]}, {0}},
                       aggregate->count, aggregate->amount);
    free(group);
}

static void add_aggregate(struct event_reader *reader, struct table **tables,
                          const struct recorded_aggregate *aggregate)
{
    struct event event = event_of_aggregate(reader, aggregate);
    const char *subject = event.names[0];
    const char *other = events_name(reader->events, aggregate->other);
    event.names[1] = aggregate->kind == AGGREGATE_INLINE ? other : NULL;
    if (!event_reader_selects(reader, event))
        return;
    struct cell *totals = tables[TOTALS]->rows[0];
    switch (aggregate->kind) {
    case AGGREGATE_COMPILE:
        add_to_assembly(tables, COMPILED, other, aggregate);
        add_compilation(reader, tables, event, aggregate);
        break;
    case AGGREGATE_COMPILE_LOADS:
        totals[WHILE_COMPILING].number += aggregate->amount;
        break;
    case AGGREGATE_OWN_LOADING:
        totals[OWN].number += aggregate->amount;
        break;
    case AGGREGATE_INLINE:
        table_find(tables[INLINING], TEXTS(subject, other))->number += aggregate->count;
        break;
    case AGGREGATE_PRECOMPILED:
        if (reader->process->is_from_trace)
            add(totals + PRECOMPILED, aggregate);
        else
            add_to_assembly(tables, PRECOMPILED, other, aggregate);
        table_find(tables[READY_TO_RUN], TEXTS(subject))->number += aggregate->amount;
        break;
    case AGGREGATE_ASSEMBLY_LOAD:
        add_to_assembly(tables, ASSEMBLIES_LOADED, subject, aggregate);
        break;
    default:
        totals[TYPES_LOADED + TIME].number += aggregate->amount;
        table_find(tables[TYPES], TEXTS(subject))->number += aggregate->amount;
    }
}

static void read_process(struct event_reader *reader, void *context)
{
    for (size_t i = 0; i < arrlenu(reader->events->aggregates); i++) {
        const struct recorded_aggregate *aggregate = &reader->events->aggregates[i];
        if (aggregate->kind >= AGGREGATE_COMPILE && aggregate->kind <= AGGREGATE_OWN_LOADING)
            add_aggregate(reader, context, aggregate);
    }
}

static void forget_column(struct table *table, size_t column)
{
    for (size_t i = 0; i < arrlenu(table->rows); i++)
        table->rows[i][column].number = NOT_KNOWN;
}

static void forget_figures(struct table **tables, size_t column)
{
    forget_column(tables[TOTALS], column);
    if (column < TYPES_LOADED)
        forget_column(tables[ASSEMBLIES], column);
}

/*
 * A trace has a kind of event only if its keyword was on, and it does not list its keywords. So a
 * count of zero must be shown as unknown.
 */
static void forget_what_is_not_traced(struct table **tables)
{
    const struct cell *totals = tables[TOTALS]->rows[0];
    for (size_t column = PRECOMPILED; column <= TYPES_LOADED; column += 2) {
        if (totals[column + COUNT].number)
            continue;
        forget_figures(tables, column + TIME);
        forget_figures(tables, column + COUNT);
    }
    if (totals[TYPES_LOADED].number == NOT_KNOWN)
        forget_column(tables[TOTALS], WHILE_COMPILING);
    /* These events do not name the assembly. */
    forget_column(tables[ASSEMBLIES], PRECOMPILED + COUNT);
}

static void describe_loading(struct view *view, const struct cell *totals)
{
    struct buffer text = {0};
    if (totals[ASSEMBLIES_LOADED].number != NOT_KNOWN)
        buffer_add_format(&text, "assemblies: %s in %s",
                          format_count(totals[ASSEMBLIES_LOADED + COUNT].number).text,
                          format_duration(totals[ASSEMBLIES_LOADED].number).text);
    if (totals[TYPES_LOADED].number != NOT_KNOWN)
        buffer_add_format(&text, "%stypes: %s in at most %s", text.size ? "; " : "",
                          format_count(totals[TYPES_LOADED + COUNT].number).text,
                          format_duration(totals[TYPES_LOADED].number).text);
    if (text.size)
        view_add_fact(view, "Loaded", buffer_take(&text));
}

static void describe(struct view *view, const struct cell *totals)
{
    uint64_t compiled = totals[COMPILED + COUNT].number;
    uint64_t precompiled = totals[PRECOMPILED + COUNT].number;
    bool timed = totals[PRECOMPILED].number != NOT_KNOWN;
    struct buffer text = {0};
    buffer_add_format(&text, "%s time%s in %s", format_count(compiled).text, plural(compiled),
                      format_duration(totals[COMPILED].number).text);
    if (totals[WHILE_COMPILING].number != NOT_KNOWN)
        buffer_add_format(&text, ", of which %s went on the loading that this needed",
                          format_duration(totals[WHILE_COMPILING].number).text);
    view_add_fact(view, "Compiled", buffer_take(&text));
    if (precompiled != NOT_KNOWN)
        view_add_fact(view, "ReadyToRun",
                      xformat("%s method%s needed no compiling%s%s", format_count(precompiled).text,
                              plural(precompiled), timed ? "; preparing them took " : "",
                              timed ? format_duration(totals[PRECOMPILED].number).text : ""));
    describe_loading(view, totals);
    if (totals[OWN].number)
        view_add_fact(view, "Left out",
                      xformat("%s more, in which the runtime set up its events for this recording",
                              format_duration(totals[OWN].number).text));
}

static void fill(struct view *view, const struct selection *selection)
{
    struct table **tables = view_add_tables(view, table_types, TABLES);
    struct cell *totals = table_add(tables[TOTALS], NULL);
    event_reader_each(view, selection, read_process, tables);
    /* The runtime loads a type in several steps, so we count the types and not the events. */
    totals[TYPES_LOADED + COUNT].number = arrlenu(tables[TYPES]->rows);
    for (size_t i = TIERS; i < TABLES; i++)
        table_sort(tables[i], 0, true);
    bool is_traced = view->processes && view->processes->process->is_from_trace;
    if (is_traced)
        forget_what_is_not_traced(tables);
    /*
     * The runtime's events say which ReadyToRun code it used, but not how long preparing that took.
     */
    if (is_traced || view_was_attached(view)) {
        forget_figures(tables, PRECOMPILED + TIME);
        forget_column(tables[READY_TO_RUN], TIME);
    }
    describe(view, totals);
}

const struct view_code jit_view_code = {.fill = fill};
