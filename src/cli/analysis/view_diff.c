#include "cli/analysis/view_diff.h"

#include "cli/analysis/heap/heap_diff.h"
#include "cli/analysis/requests/request_diff.h"
#include "cli/analysis/view_routes.h"
#include "cli/analysis/view_types.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"

/* The columns of the tables of frames. `route` is there only if the stacks are split by route. */
enum { SELF_CHANGE, TOTAL_CHANGE, BEFORE, AFTER };
#define COLUMNS(change, amount, ...)                                            \
    {                                                                           \
        {"self_change", "Self", change}, {"total_change", "Total", change},     \
            {"self_before", "Before", amount}, {"self_after", "After", amount}, \
            __VA_ARGS__{"frame", "Frame", COLUMN_TEXT}, {0},                    \
    }
#define BOTH_COLUMNS(change, amount)                                                          \
    {                                                                                         \
        COLUMNS(change, amount, ), COLUMNS(change, amount, {"route", "Route", COLUMN_TEXT}, ) \
    }
static const struct column columns[][2][AFTER + 4] = {
    [UNIT_NANOSECONDS] = BOTH_COLUMNS(COLUMN_DURATION_CHANGE, COLUMN_DURATION),
    [UNIT_COUNT] = BOTH_COLUMNS(COLUMN_COUNT_CHANGE, COLUMN_COUNT),
    [UNIT_BYTES] = BOTH_COLUMNS(COLUMN_BYTES_CHANGE, COLUMN_BYTES),
};

enum { TOTALS, GROWN, SHRUNK, TABLES };
#define TABLE_TYPES(unit, by_route)                                                 \
    {                                                                               \
        {"totals", NULL, TABLE_FACTS, columns[unit][false]},                        \
            {"grown", "Frames that grew", TABLE_HEADLINE, columns[unit][by_route]}, \
        {                                                                           \
            "shrunk", "Frames that shrank", TABLE_HEADLINE, columns[unit][by_route] \
        }                                                                           \
    }
#define BOTH_TABLE_TYPES(unit) [unit] = {TABLE_TYPES(unit, false), TABLE_TYPES(unit, true)}
static const struct table_type table_types[][2][TABLES] = {
    BOTH_TABLE_TYPES(UNIT_NANOSECONDS), BOTH_TABLE_TYPES(UNIT_COUNT), BOTH_TABLE_TYPES(UNIT_BYTES)};

enum { ROUTE_CHANGE, ROUTE_BEFORE, ROUTE_AFTER, ROUTE_TEXT };
#define ROUTE_COLUMNS(change, amount)                                             \
    {                                                                             \
        {"weight_change", "Change", change}, {"weight_before", "Before", amount}, \
            {"weight_after", "After", amount}, {"route", "Route", COLUMN_TEXT},   \
        {                                                                         \
            0                                                                     \
        }                                                                         \
    }
static const struct column route_columns[][ROUTE_TEXT + 2] = {
    [UNIT_NANOSECONDS] = ROUTE_COLUMNS(COLUMN_DURATION_CHANGE, COLUMN_DURATION),
    [UNIT_COUNT] = ROUTE_COLUMNS(COLUMN_COUNT_CHANGE, COLUMN_COUNT),
    [UNIT_BYTES] = ROUTE_COLUMNS(COLUMN_BYTES_CHANGE, COLUMN_BYTES),
};
#define ROUTE_TABLE_TYPE(unit) [unit] = {"routes", "By route", TABLE_HEADLINE, route_columns[unit]}
static const struct table_type route_table_types[] = {
    ROUTE_TABLE_TYPE(UNIT_NANOSECONDS), ROUTE_TABLE_TYPE(UNIT_COUNT), ROUTE_TABLE_TYPE(UNIT_BYTES)};

static void add_change(struct cell *row, uint64_t self, uint64_t total, bool is_after)
{
    row[SELF_CHANGE].number += is_after ? self : -self;
    row[TOTAL_CHANGE].number += is_after ? total : -total;
    row[BEFORE + is_after].number += self;
}

static void add_frames_by_route(struct table *changes, const struct profile *profile, bool is_after)
{
    bool *outermost = profile_outermost_nodes(profile);
    const char *route = "";
    for (uint32_t i = 1; i < arrlenu(profile->nodes); i++) {
        const struct profile_node *node = &profile->nodes[i];
        const char *label = profile_frame_of(profile, i)->label;
        if (node->parent == PROFILE_ROOT)
            route = label;
        else
            add_change(table_find(changes, TEXTS(route, label)), node->self,
                       outermost[i] ? node->total : 0, is_after);
    }
    free(outermost);
}

static void add_frames(struct table *changes, struct cell *totals, const struct view *view,
                       bool by_route, bool is_after)
{
    const struct profile *profile = &view->profile;
    add_change(totals, profile_total(profile), profile_total(profile), is_after);
    if (by_route)
        add_frames_by_route(changes, profile, is_after);
    for (size_t i = 0; !by_route && i < arrlenu(profile->frames); i++) {
        const struct profile_frame *frame = &profile->frames[i];
        add_change(table_find(changes, TEXTS(frame->label)), frame->self, frame->total, is_after);
    }
}

static uint64_t size_of_change(const struct cell *row)
{
    uint64_t change = row[ROUTE_CHANGE].number;
    return (int64_t)change < 0 ? -change : change;
}

/* The largest change comes first, in whichever direction it is. */
static int compare_route_changes(const void *a, const void *b)
{
    const struct cell *left = *(struct cell *const *)a;
    const struct cell *right = *(struct cell *const *)b;
    int order = COMPARE(size_of_change(right), size_of_change(left));
    return order ? order : strcmp(left[ROUTE_TEXT].text, right[ROUTE_TEXT].text);
}

static struct table *compare_routes(const struct view *before, const struct view *after)
{
    struct table *table = table_new(&route_table_types[after->unit]);
    for (size_t side = 0; side < 2; side++) {
        const struct table *routes = (side ? after : before)->routes;
        for (size_t i = 0; i < arrlenu(routes->rows); i++) {
            uint64_t weight = routes->rows[i][ROUTE_WEIGHT].number;
            struct cell *row = table_find(table, TEXTS(routes->rows[i][ROUTE_NAME].text));
            row[ROUTE_BEFORE + side].number = weight;
            row[ROUTE_CHANGE].number += side ? weight : -weight;
        }
    }
    if (table->rows)
        qsort(table->rows, arrlenu(table->rows), sizeof(struct cell *), compare_route_changes);
    return table;
}

static void compare_frames(struct view *result, const struct view *before, const struct view *after)
{
    bool by_route = before->is_by_route && after->is_by_route;
    if (before->routes && after->routes && (view_has_requests(before) || view_has_requests(after)))
        arrput(result->tables, compare_routes(before, after));
    struct table **tables = view_add_tables(result, table_types[after->unit][by_route], TABLES);
    struct table *changes = table_new(tables[GROWN]->type);
    struct cell *totals = table_add(tables[TOTALS], TEXTS(""));
    add_frames(changes, totals, before, by_route, false);
    add_frames(changes, totals, after, by_route, true);
    table_split_changes(changes, (size_t[]){SELF_CHANGE, TOTAL_CHANGE}, 2, tables[GROWN],
                        tables[SHRUNK]);
    table_free(changes);
    view_add_fact(result, "Total",
                  xformat("from %s to %s in the %s view",
                          format_weight(after->unit, totals[BEFORE].number).text,
                          format_weight(after->unit, totals[AFTER].number).text, after->name));
}

void view_scale(struct view *view, double factor)
{
    profile_scale(&view->profile, factor);
    for (size_t i = 0; view->routes && i < arrlenu(view->routes->rows); i++) {
        uint64_t *weight = &view->routes->rows[i][ROUTE_WEIGHT].number;
        double scaled = (double)*weight * factor + 0.5;
        *weight = scaled < (double)INT64_MAX ? (uint64_t)scaled : INT64_MAX;
    }
}

static void keep_growth(struct profile *both)
{
    for (size_t i = 0; i < arrlenu(both->timeline); i++) {
        struct timed_weight before = both->timeline[i];
        uint64_t *self = &both->nodes[before.node].self;
        uint64_t after = *self - before.weight;
        if (before.time == 0)
            *self = after > before.weight ? after - before.weight : 0;
    }
    arrfree(both->timeline);
    profile_scale(both, 1);
}

void view_diff(struct view *after, const struct view *before, bool as_pair)
{
    struct view result = {0};
    view_add_fact(&result, "Before", xstrdup(before->facts->text));
    view_add_fact(&result, "After", xstrdup(after->facts->text));
    for (size_t i = 0; i < arrlenu(after->facts); i++) {
        if (view_fact_is_of_filter(after->facts[i]))
            view_add_fact(&result, after->facts[i].label, xstrdup(after->facts[i].text));
    }
    if (after->type == &heap_view)
        heap_compare_types(&result, before, after);
    else if (after->type == &requests_view)
        request_diff_add_tables(&result, before, after);
    else
        compare_frames(&result, before, after);
    profile_pair(&before->profile, &after->profile, &result.profile);
    if (!as_pair)
        keep_growth(&result.profile);
    after->is_comparison = as_pair;

    for (size_t i = 0; i < arrlenu(before->notes); i++)
        view_add_note(after, xstrdup(before->notes[i]));
    after->lost_samples += before->lost_samples;
    after->may_have_lost |= before->may_have_lost;
    after->is_lower_bound = false; /* the difference of two lower bounds is not a lower bound */
    after->complete &= before->complete;
    struct view discarded = {.profile = after->profile,
                             .tables = after->tables,
                             .facts = after->facts,
                             .routes = after->routes};
    after->routes = NULL;
    after->profile = result.profile;
    after->tables = result.tables;
    after->facts = result.facts;
    view_free(&discarded);
}
