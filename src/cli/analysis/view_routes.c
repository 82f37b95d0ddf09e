#include "cli/analysis/view_routes.h"

#include "cli/analysis/route_mapper.h"
#include "cli/analysis/trace_id.h"
#include "cli/support/memory.h"

#define COLUMNS(amount)                                               \
    {                                                                 \
        {"weight", "Total", amount}, {"route", "Route", COLUMN_TEXT}, \
        {                                                             \
            0                                                         \
        }                                                             \
    }
static const struct column columns[][ROUTE_NAME + 2] = {
    [UNIT_NANOSECONDS] = COLUMNS(COLUMN_DURATION),
    [UNIT_COUNT] = COLUMNS(COLUMN_COUNT),
    [UNIT_BYTES] = COLUMNS(COLUMN_BYTES),
};
#define TABLE_TYPE(unit) [unit] = {"routes", "By route", TABLE_HEADLINE, columns[unit]}
static const struct table_type table_types[] = {TABLE_TYPE(UNIT_NANOSECONDS),
                                                TABLE_TYPE(UNIT_COUNT), TABLE_TYPE(UNIT_BYTES)};

static bool lacks_labels(const struct recorded_process *process)
{
    return !process_has_labels(process);
}

static bool has_a_route(const struct recorded_process *process)
{
    for (size_t i = 0; i < arrlenu(process->label_sets); i++) {
        if (process->label_sets[i].route)
            return true;
    }
    return false;
}

static bool lacks_some_ids(const struct recorded_process *process)
{
    return process->async_facts & ASYNC_SOME_EVENTS_LACK_IDS;
}

/* Looks only at the processes that have this view. */
static const struct recorded_process *find_process(const struct view *view,
                                                   bool (*is)(const struct recorded_process *))
{
    for (size_t i = 0; i < arrlenu(view->processes); i++) {
        const struct recorded_process *process = view->processes[i].process;
        if (view_type_is_in_process(view->type, process) && is(process))
            return process;
    }
    return NULL;
}

bool view_lacks_some_ids(const struct view *view)
{
    /* Samples always keep their ids, and only a view of events has tables. */
    return view->tables && !view->type->code->has_own_routes && find_process(view, lacks_some_ids);
}

void view_routes_begin(struct view *view, const struct selection *selection)
{
    view->has_labels = view->type->code->by_route && find_process(view, process_has_labels);
    view->is_by_route =
        view->has_labels &&
        (selection->by_route || (selection->routes_if_any && find_process(view, has_a_route)));
}

/* Why the view has no labels. The caller frees it. */
static char *why_no_labels(const struct view *view)
{
    if (!view->type->code->by_route)
        return xformat(
            "the %s view has no routes or trace ids (requests, cpu, wall, alloc, live, exceptions "
            "and locks do)",
            view->name);
    const struct recorded_process *process = find_process(view, lacks_labels);
    return xformat("the recording has no routes or trace ids (%s)",
                   process && process->is_from_trace
                       ? "only the agent records them, and this is an EventPipe trace"
                       : "an older corscope made it, or the agent could not read them in this "
                         "runtime");
}

static void explain_no_labels(struct view *view, const struct selection *selection)
{
    char *why = why_no_labels(view);
    if (selection_filters_requests(selection) && !view->fault)
        view->fault = xformat("%s, so %s cannot select from it.", why,
                              selection->route_patterns ? "--route" : "--trace-id");
    else if (selection->by_route)
        view_add_note(view, xformat("Stacks are not split by route, because %s.", why));
    free(why);
}

static const char route_label[] = "Route";
static const char trace_label[] = "Trace";

bool view_fact_is_of_filter(struct view_fact fact)
{
    return fact.label == route_label || fact.label == trace_label;
}

static void describe_filters(struct view *view, const struct selection *selection)
{
    enum { MOST_NAMED = 4 };
    struct buffer text = {0};
    for (size_t i = 0; i < arrlenu(selection->routes) && i < MOST_NAMED; i++)
        buffer_add_format(&text, "%s%s", i ? ", " : "", selection->routes[i]);
    if (arrlenu(selection->routes) > MOST_NAMED)
        buffer_add_format(&text, " and %zu more", arrlenu(selection->routes) - MOST_NAMED);
    if (selection->routes)
        view_add_fact(view, route_label, buffer_take(&text));
    for (size_t i = 0; i < arrlenu(selection->traces); i++)
        view_add_fact(view, trace_label, xstrdup(trace_id_text(selection->traces[i]).text));
}

/* Takes ownership of the note. */
static void mark_as_lower_bound(struct view *view, char *note)
{
    view->is_lower_bound = true;
    view_add_note(view, note);
    for (size_t i = 0; i < arrlenu(view->tables); i++) {
        const struct table *table = view->tables[i];
        for (size_t column = 0; column < table->width; column++) {
            bool adds_up = table_column_adds_up(table, column) &&
                           !column_is_signed(table->type->columns[column].type);
            for (size_t row = 0; adds_up && row < arrlenu(table->rows); row++)
                table->rows[row][column].is_lower_bound = true;
        }
    }
}

static void note_gaps(struct view *view, const struct selection *selection)
{
    const struct recorded_process *unlabelled = find_process(view, lacks_labels);
    if (unlabelled && selection_filters_requests(selection))
        mark_as_lower_bound(view, xformat("Process %u was recorded without routes or trace ids, so "
                                          "it is left out and the figures may be too low.",
                                          unlabelled->pid));
    if (selection->traces && view->type->code->has_no_ids && !view->fault)
        view->fault = xformat("the %s view has routes but no trace ids, because an object outlives "
                              "its request. Use --route, or --trace-id with --view alloc.",
                              view->name);
    else if (selection->traces && view_lacks_some_ids(view))
        mark_as_lower_bound(view, xstrdup("Some events came too fast to keep their trace ids, so a "
                                          "trace's figures are lower bounds. A route's are not."));
}

static void sum_routes(struct view *view)
{
    view->routes = table_new(&table_types[view->unit]);
    const struct profile *profile = &view->profile;
    uint64_t *weights = xcalloc(arrlenu(profile->requests) + 1, sizeof(*weights));
    weights[0] = profile_total(profile);
    for (size_t i = 0; i < arrlenu(profile->request_weights); i++) {
        weights[profile->request_weights[i].request] += profile->request_weights[i].weight;
        weights[0] -= profile->request_weights[i].weight;
    }
    for (uint32_t id = 0; id <= arrlenu(profile->requests); id++) {
        const char *route = profile_request_of(profile, id).route;
        if (!weights[id])
            continue;
        struct cell *row = table_find(view->routes, TEXTS(route ? route : NO_REQUEST));
        row[ROUTE_WEIGHT].number += weights[id];
        row[ROUTE_WEIGHT].is_lower_bound = view->is_lower_bound;
    }
    free(weights);
    table_sort(view->routes, ROUTE_WEIGHT, true);
}

void view_routes_finish(struct view *view, const struct selection *selection)
{
    if (selection->slower_than && !view->type->code->has_own_routes && !view->fault)
        view->fault = xformat("the %s view does not know how long a request took, so --slower-than "
                              "cannot select from it. Record with --requests, and use that view.",
                              view->name);
    if (!view->has_labels) {
        explain_no_labels(view, selection);
        return;
    }
    describe_filters(view, selection);
    note_gaps(view, selection);
    if (!view->type->code->has_own_routes)
        sum_routes(view);
}

bool view_has_requests(const struct view *view)
{
    for (size_t i = 0; view->routes && i < arrlenu(view->routes->rows); i++) {
        if (is_real_route(view->routes->rows[i][ROUTE_NAME].text))
            return true;
    }
    return false;
}
