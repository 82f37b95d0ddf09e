#include "cli/analysis/requests/request_tables.h"

#include "cli/analysis/requests/kept_requests.h"
#include "cli/analysis/view_routes.h"
#include "cli/support/memory.h"
#include "shared/base/decimal_buckets.h"

enum {
    ROUTE_COUNT = ROUTE_NAME + 1,
    ROUTE_ERRORS,
    ROUTE_OPEN,
    ROUTE_P50,
    ROUTE_P99,
    ROUTE_MAX,
    ROUTE_MEAN,
    ROUTE_CPU,
    ROUTE_CPU_EACH,
    ROUTE_ALLOCATED,
    ROUTE_SLOW_COUNT,
    ROUTE_SLOW_FROM,
    ROUTE_SAMPLES,
    ROUTE_FIRST_PART,
};

static const struct column route_columns[] = {
    {"weight", NULL, COLUMN_DURATION},
    {"route", "Route", COLUMN_TEXT},
    {"count", "Count", COLUMN_COUNT},
    {"errors", "Errors", COLUMN_COUNT},
    {"open", "Open", COLUMN_RARE_COUNT},
    {"p50_ns", "p50", COLUMN_DURATION},
    {"p99_ns", "p99", COLUMN_DURATION},
    {"max_ns", NULL, COLUMN_DURATION},
    {"mean_ns", NULL, COLUMN_DURATION},
    {"cpu_ns", NULL, COLUMN_DURATION},
    {"cpu_per_request_ns", "CPU each", COLUMN_DURATION},
    {"allocated_per_request", "Alloc each", COLUMN_BYTES},
    {"slow_count", NULL, COLUMN_COUNT},
    {"slow_from_ns", NULL, COLUMN_DURATION},
    {"samples", NULL, COLUMN_COUNT},
    {"running_ns", "Running", COLUMN_SHARE},
    {"database_ns", "Database", COLUMN_SHARE},
    {"http_ns", "HTTP", COLUMN_SHARE},
    {"awaiting_ns", "Awaiting", COLUMN_SHARE},
    {"blocked_ns", "Blocked", COLUMN_SHARE},
    {"queued_ns", "Queued", COLUMN_SHARE},
    {"gc_ns", "GC", COLUMN_SHARE},
    {"not_seen_ns", "Not seen", COLUMN_SHARE},
    {0},
};

/* The two tables of causes end with the same columns. */
#define CAUSE_COLUMNS                                                                              \
    {"route", "Route", COLUMN_TEXT}, {"site", "Where", COLUMN_TEXT},                               \
        {"what", "What", COLUMN_TEXT}, {"kind", NULL, COLUMN_TEXT}, {"method", NULL, COLUMN_TEXT}, \
    {                                                                                              \
        "call", NULL, COLUMN_TEXT                                                                  \
    }

enum { CAUSE_OF, CAUSE_TIME, CAUSE_SHARE, CAUSE_EACH, CAUSE_IN_PARALLEL, CAUSE_ROUTE };
static const struct column cause_columns[] = {
    {"route_ns", NULL, COLUMN_DURATION},
    {"time_ns", "Time", COLUMN_DURATION},
    {"share_ns", "Of route", COLUMN_SHARE},
    {"each_ns", "Each", COLUMN_DURATION},
    {"parallel_ns", NULL, COLUMN_DURATION},
    CAUSE_COLUMNS,
    {0},
};

enum { SLOW_EXCESS, SLOW_EACH, SLOW_TYPICAL, SLOW_COUNT, SLOW_TOTAL, SLOW_ROUTE };
static const struct column slow_columns[] = {
    {"excess_ns", NULL, COLUMN_DURATION},
    {"slow_each_ns", "Slow", COLUMN_DURATION},
    {"typical_each_ns", "Typical", COLUMN_DURATION},
    {"slow_count", "Requests", COLUMN_COUNT},
    {"slow_total_ns", NULL, COLUMN_DURATION},
    CAUSE_COLUMNS,
    {0},
};

enum {
    CALL_COUNT,
    CALL_EACH,
    CALL_MOST,
    CALL_REQUESTS,
    CALL_TIME,
    CALL_ROUTE,
    CALL_SITE,
    CALL_NAME,
    CALL_KIND,
    CALL_METHOD
};
static const struct column call_columns[] = {
    {"calls", "Calls", COLUMN_COUNT},
    {"per_request", "Each", COLUMN_RATIO},
    {"most", "Most", COLUMN_COUNT},
    {"requests", NULL, COLUMN_COUNT},
    {"time_ns", "Time", COLUMN_DURATION},
    {"route", "Route", COLUMN_TEXT},
    {"site", "From", COLUMN_TEXT},
    {"call", "Call", COLUMN_TEXT},
    {"kind", NULL, COLUMN_TEXT},
    {"method", NULL, COLUMN_TEXT},
    {0},
};

/* A share or an average from less than this would be mostly chance. */
enum { ENOUGH_SAMPLES = 10, ENOUGH_BYTES = 1 << 20 };

static const struct table_type route_type = {"routes", "Routes", TABLE_HEADLINE, route_columns};

static const struct table_type types[REQUEST_TABLES] = {
    {"timeline", "Timeline", TABLE_LOG, kept_timeline_columns},
    {"causes", "Where the time went", TABLE_HEADLINE, cause_columns},
    {"slow", "What a slow request spent, beside a typical one", TABLE_HEADLINE, slow_columns},
    {"calls", "Outgoing calls", TABLE_HEADLINE, call_columns},
    {"requests", "Kept requests, with the slowest of each route first", TABLE_DETAIL,
     kept_request_columns},
};

void request_tables_add(struct view *view)
{
    view->routes = table_new(&route_type);
    view_add_tables(view, types, REQUEST_TABLES);
}

static struct cell *call_row(struct view *view, const char *route, const char *call, bool is_sql)
{
    return table_find(view->tables[TABLE_CALLS],
                      TEXTS(route, "", call, is_sql ? "sql" : "http", ""));
}

void request_tables_add_time(struct view *view, const char *route, const struct cause *cause,
                             const struct cause_time *time)
{
    const char *const *texts =
        TEXTS(route, cause->site, cause->what, cause->kind->key, cause->method, cause->call);
    struct cell *slow = table_find(view->tables[TABLE_SLOW], texts);
    slow[SLOW_EACH].number += (uint64_t)time->of_speed[SPEED_SLOW];
    slow[SLOW_TYPICAL].number += (uint64_t)time->of_speed[SPEED_TYPICAL];
    uint64_t shown = (uint64_t)time->shown;
    if (!shown)
        return;
    struct cell *row = table_find(view->tables[TABLE_CAUSES], texts);
    row[CAUSE_TIME].number += shown;
    row[CAUSE_IN_PARALLEL].number += (uint64_t)time->in_parallel;
    row = table_find(view->routes, TEXTS(route));
    row[ROUTE_WEIGHT].number += shown;
    row[ROUTE_FIRST_PART + cause->kind->part].number += shown;
    if (*cause->call)
        call_row(view, route, cause->call, cause->kind->part == TIME_DATABASE)[CALL_TIME].number +=
            shown;
}

static void set_site(struct cell *call, const char *site, const char *method)
{
    cell_set_text(&call[CALL_SITE], site);
    cell_set_text(&call[CALL_METHOD], method);
}

void request_tables_add_calls(struct view *view, struct request_sums *sums,
                              struct request_records *records, struct causes *causes)
{
    const struct recorded_events *events = &records->process->events;
    struct idmap rows = {0};
    for (size_t i = 0; i < arrlenu(events->outgoing_calls); i++) {
        const struct recorded_outgoing_calls *calls = &events->outgoing_calls[i];
        struct request_class class;
        if (!calls->request != !records->selection->traces ||
            !request_records_have_time(records, calls->time) ||
            !request_sums_classify(sums, records, calls->request, calls->labels, calls->bucket,
                                   &class) ||
            !class.is_shown)
            continue;
        uint64_t key = idmap_pair(class.route, calls->name);
        struct cell *row = idmap_get_pointer(&rows, key);
        if (!row) {
            row = call_row(view, sums->routes[class.route].name, events_name(events, calls->name),
                           calls->kind == OUTGOING_SQL);
            must(idmap_put_pointer(&rows, key, row));
        }
        row[CALL_COUNT].number += calls->count;
        row[CALL_REQUESTS].number += calls->requests;
        cell_raise_to(&row[CALL_MOST], calls->most);
        if (calls->node && !*row[CALL_SITE].text) {
            uint32_t cause =
                causes_find(causes, &(struct recorded_request_sample){.node = calls->node});
            set_site(row, causes->all[cause].site, causes->all[cause].method);
        }
    }
    idmap_free(&rows);
}

static uint64_t each_of(uint64_t total, uint64_t count)
{
    return count ? total / count : NOT_KNOWN;
}

static void fill_route(struct view *view, const struct route_sums *route,
                       const struct selection *selection)
{
    struct speed_sums shown = route_sums_shown(route, selection);
    if (!shown.count && !table_has(view->routes, TEXTS(route->name)))
        return;
    struct cell *row = table_find(view->routes, TEXTS(route->name));
    uint32_t first = selection->slower_than ? route->first_slow : 0;
    bool has_counts = is_real_route(route->name) || shown.count;
    row[ROUTE_COUNT] =
        (struct cell){has_counts ? shown.count : NOT_KNOWN, NULL, view->lost_samples};
    row[ROUTE_ERRORS] =
        (struct cell){has_counts ? shown.failed : NOT_KNOWN, NULL, view->lost_samples};
    row[ROUTE_OPEN].number = shown.open;
    row[ROUTE_P50] = latencies_percentile(&route->latencies, first, 50);
    row[ROUTE_P99] = latencies_percentile(&route->latencies, first, 99);
    row[ROUTE_MAX] = latencies_percentile(&route->latencies, first, 100);
    row[ROUTE_MEAN].number = latencies_mean(&route->latencies, first);
    row[ROUTE_CPU].number = shown.cpu;
    row[ROUTE_CPU_EACH].number =
        each_of(shown.cpu, shown.cpu_samples < ENOUGH_SAMPLES ? 0 : shown.count);
    row[ROUTE_ALLOCATED].number =
        each_of(route->allocated, route->allocated < ENOUGH_BYTES || first ? 0 : route->allocating);
    row[ROUTE_SLOW_COUNT].number = route->speeds[SPEED_SLOW].count;
    row[ROUTE_SLOW_FROM].number =
        route->first_slow < DECIMAL_BUCKETS ? decimal_bucket_lowest(route->first_slow) : NOT_KNOWN;
    row[ROUTE_SAMPLES].number = shown.samples;
    for (int part = 0; part < TIME_PARTS && shown.samples < ENOUGH_SAMPLES; part++)
        row[ROUTE_FIRST_PART + part].number = NOT_KNOWN;
}

static const struct route_sums *route_named(const struct request_sums *sums, const char *name)
{
    struct route_index *index = sums->index;
    return &sums->routes[shget(index, name) - 1];
}

static void finish_causes(struct view *view)
{
    struct table *table = view->tables[TABLE_CAUSES];
    table_sort(table, CAUSE_TIME, true);
    for (size_t i = arrlenu(table->rows); i-- > 0;) {
        struct cell *row = table->rows[i];
        const struct cell *route = table_find(view->routes, TEXTS(row[CAUSE_ROUTE].text));
        uint64_t count = route[ROUTE_COUNT].number;
        row[CAUSE_OF].number = route[ROUTE_WEIGHT].number;
        row[CAUSE_SHARE].number =
            route[ROUTE_SAMPLES].number < ENOUGH_SAMPLES ? NOT_KNOWN : row[CAUSE_TIME].number;
        row[CAUSE_EACH].number = each_of(row[CAUSE_TIME].number, count == NOT_KNOWN ? 0 : count);
        /* A call comes from the site at which it took the most time, and that row comes last here.
         */
        const char *name = table_cell(table, i, "call")->text;
        const char *site = table_cell(table, i, "site")->text;
        bool is_sql = strcmp(table_cell(table, i, "kind")->text, "sql") == 0;
        if (*name && *site)
            set_site(call_row(view, row[CAUSE_ROUTE].text, name, is_sql), site,
                     table_cell(table, i, "method")->text);
    }
}

/* Keeps the causes that take a noticeable part of a slow request, most telling first. */
static void finish_slow(struct table *table, const struct request_sums *sums)
{
    enum { SMALLEST_PART = 20 };
    uint64_t *totals = xcalloc(arrlenu(sums->routes), sizeof(*totals));
    for (size_t i = 0; i < arrlenu(table->rows); i++)
        totals[route_named(sums, table->rows[i][SLOW_ROUTE].text) - sums->routes] +=
            table->rows[i][SLOW_EACH].number;
    for (size_t i = 0; i < arrlenu(table->rows); i++) {
        struct cell *row = table->rows[i];
        const struct route_sums *route = route_named(sums, row[SLOW_ROUTE].text);
        const struct speed_sums *typical = &route->speeds[SPEED_TYPICAL];
        uint64_t count = route->speeds[SPEED_SLOW].count;
        uint64_t slow = count ? row[SLOW_EACH].number / count : 0;
        uint64_t usual = typical->count ? row[SLOW_TYPICAL].number / typical->count : 0;
        bool is_known = typical->samples;
        row[SLOW_TOTAL].number = count ? totals[route - sums->routes] / count : 0;
        bool is_noticeable =
            typical->count && slow > usual && slow >= row[SLOW_TOTAL].number / SMALLEST_PART;
        row[SLOW_EXCESS].number = is_noticeable ? (slow - usual) * count : 0;
        row[SLOW_EACH].number = slow;
        row[SLOW_TYPICAL].number = is_known ? usual : NOT_KNOWN;
        row[SLOW_COUNT].number = count;
    }
    free(totals);
    table_sort(table, SLOW_EXCESS, true);
    while (arrlenu(table->rows) && !arrlast(table->rows)[SLOW_EXCESS].number)
        table_drop_last(table);
}

static void finish_calls(struct table *table, const struct request_sums *sums,
                         const struct selection *selection)
{
    for (size_t i = 0; i < arrlenu(table->rows); i++) {
        struct cell *row = table->rows[i];
        uint64_t requests =
            route_sums_shown(route_named(sums, row[CALL_ROUTE].text), selection).count;
        /* A call that has time and no count was made before we came, or where no probe could count.
         */
        bool is_counted = row[CALL_COUNT].number;
        row[CALL_EACH].number =
            is_counted && requests ? (row[CALL_COUNT].number * RATIO_UNIT + requests / 2) / requests
                                   : NOT_KNOWN;
        row[CALL_COUNT].number = is_counted ? row[CALL_COUNT].number : NOT_KNOWN;
        row[CALL_MOST].number = row[CALL_MOST].number ? row[CALL_MOST].number : NOT_KNOWN;
        row[CALL_REQUESTS].number = is_counted ? row[CALL_REQUESTS].number : NOT_KNOWN;
        row[CALL_TIME].number = row[CALL_TIME].number ? row[CALL_TIME].number : NOT_KNOWN;
    }
    table_sort(table, CALL_TIME, true);
}

void request_tables_finish(struct view *view, const struct request_sums *sums,
                           const struct selection *selection)
{
    for (size_t i = 0; i < arrlenu(sums->routes); i++)
        fill_route(view, &sums->routes[i], selection);
    finish_causes(view);
    finish_slow(view->tables[TABLE_SLOW], sums);
    finish_calls(view->tables[TABLE_CALLS], sums, selection);
    table_sort(view->routes, ROUTE_WEIGHT, true);
}
