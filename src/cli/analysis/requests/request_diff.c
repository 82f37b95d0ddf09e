#include "cli/analysis/requests/request_diff.h"

#include "cli/support/memory.h"
#include "shared/base/clock.h"

/* Each of the figures after the first has a column for before and one for after. */
enum { CHANGE, BEFORE, P50 = 3, P99 = 5, COUNT = 7, ROUTE = 9 };
static const struct column latency_columns[] = {
    {"each_change", "Change", COLUMN_DURATION_CHANGE},
    {"each_before", "Mean before", COLUMN_DURATION},
    {"each_after", "after", COLUMN_DURATION},
    {"p50_before", "p50 before", COLUMN_DURATION},
    {"p50_after", "after", COLUMN_DURATION},
    {"p99_before", "p99 before", COLUMN_DURATION},
    {"p99_after", "after", COLUMN_DURATION},
    {"count_before", "Count before", COLUMN_COUNT},
    {"count_after", "after", COLUMN_COUNT},
    {"route", "Route", COLUMN_TEXT},
    {0},
};

static const struct column cause_columns[] = {
    {"each_change", "Change", COLUMN_DURATION_CHANGE},
    {"each_before", "Before", COLUMN_DURATION},
    {"each_after", "After", COLUMN_DURATION},
    {"route", "Route", COLUMN_TEXT},
    {"method", "Where", COLUMN_TEXT},
    {"what", "What", COLUMN_TEXT},
    {0},
};

enum { LATENCIES, SLOWER, FASTER, TABLES };
static const struct table_type types[TABLES] = {
    {"latencies", "Routes, by how much slower a request got", TABLE_HEADLINE, latency_columns},
    {"slower", "What takes longer in a request", TABLE_HEADLINE, cause_columns},
    {"faster", "What takes less time in a request", TABLE_HEADLINE, cause_columns},
};

static void add_latencies(struct table *table, const struct table *routes, bool is_after)
{
    for (size_t i = 0; i < arrlenu(routes->rows); i++) {
        const struct cell *count = table_cell(routes, i, "count");
        if (!count->number || count->number == NOT_KNOWN)
            continue;
        const char *const *texts = TEXTS(table_cell(routes, i, "route")->text);
        bool is_new = !table_has(table, texts);
        struct cell *row = table_find(table, texts);
        for (size_t column = BEFORE; is_new && column < COUNT; column++)
            row[column].number = NOT_KNOWN;
        row[BEFORE + is_after] = *table_cell(routes, i, "mean_ns");
        row[P50 + is_after] = *table_cell(routes, i, "p50_ns");
        row[P99 + is_after] = *table_cell(routes, i, "p99_ns");
        row[COUNT + is_after] = *count;
    }
}

/*
 * The same method may have moved to another line, so we compare by method. A recording has only a
 * part of the requests at its two ends, so we take each cause's share of the mean duration.
 */
static void add_causes(struct table *changes, struct table *latencies, const struct table *causes,
                       bool is_after)
{
    for (size_t i = 0; i < arrlenu(causes->rows); i++) {
        const char *route = table_cell(causes, i, "route")->text;
        if (table_cell(causes, i, "each_ns")->number == NOT_KNOWN)
            continue;
        double share = (double)table_cell(causes, i, "time_ns")->number /
                       (double)table_cell(causes, i, "route_ns")->number;
        uint64_t mean = table_find(latencies, TEXTS(route))[BEFORE + is_after].number;
        table_find(changes, TEXTS(route, table_cell(causes, i, "method")->text,
                                  table_cell(causes, i, "what")->text))[BEFORE + is_after]
            .number += (uint64_t)(share * (double)mean);
    }
}

static uint64_t change_in(const struct cell *row)
{
    return row[BEFORE].number == NOT_KNOWN || row[BEFORE + 1].number == NOT_KNOWN
               ? CHANGE_NOT_KNOWN
               : row[BEFORE + 1].number - row[BEFORE].number;
}

/* A route that only one side has did not get slower, and a few samples more or less are chance. */
static bool is_telling(const struct cell *cause, const struct cell *route)
{
    const double least_time = 50 * NS_PER_MS;
    const double least_part = 0.03;
    int larger = cause[BEFORE + 1].number > cause[BEFORE].number;
    double change = (double)(cause[BEFORE + larger].number - cause[BEFORE + 1 - larger].number);
    return route[CHANGE].number != CHANGE_NOT_KNOWN &&
           change >= (double)route[BEFORE + larger].number * least_part &&
           change * (double)route[COUNT + larger].number >= least_time;
}

void request_diff_add_tables(struct view *result, const struct view *before,
                             const struct view *after)
{
    struct table **tables = view_add_tables(result, types, TABLES);
    struct table *changes = table_new(&types[SLOWER]);
    for (int is_after = false; is_after <= true; is_after++) {
        const struct view *view = is_after ? after : before;
        add_latencies(tables[LATENCIES], view->routes, is_after);
        add_causes(changes, tables[LATENCIES], view_table(view, "causes"), is_after);
    }
    for (size_t i = 0; i < arrlenu(tables[LATENCIES]->rows); i++)
        tables[LATENCIES]->rows[i][CHANGE].number = change_in(tables[LATENCIES]->rows[i]);
    for (size_t i = 0; i < arrlenu(changes->rows); i++) {
        const struct cell *route =
            table_find(tables[LATENCIES], TEXTS(table_cell(changes, i, "route")->text));
        struct cell *row = changes->rows[i];
        row[CHANGE].number = is_telling(row, route) ? change_in(row) : 0;
    }
    table_split_changes(changes, (size_t[]){CHANGE}, 1, tables[SLOWER], tables[FASTER]);
    table_sort(tables[LATENCIES], CHANGE, true);
    table_free(changes);
}
