#include "cli/analysis/route_choice.h"

#include "cli/analysis/route_mapper.h"
#include "cli/analysis/trace_id.h"
#include "cli/analysis/view_types.h"
#include "cli/support/memory.h"

enum { MOST_LISTED = 8 };

/* What the selected processes have. */
struct known {
    const struct recorded_process **processes; /* those with labels */
    const char **routes;                       /* each once, and NO_REQUEST last */
};

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void list_routes(struct known *known)
{
    const char **all = NULL;
    for (size_t i = 0; i < arrlenu(known->processes); i++) {
        const struct recorded_process *process = known->processes[i];
        bool *is_listed = xcalloc(arrlenu(process->events.names) + 1, sizeof(*is_listed));
        for (size_t n = 0; n < arrlenu(process->label_sets); n++) {
            uint32_t name = process->label_sets[n].route;
            if (name && !is_listed[name])
                arrput(all, events_name(&process->events, name));
            is_listed[name] = true;
        }
        free(is_listed);
    }
    ARRAY_SORT(all, compare_texts);
    for (size_t i = 0; i < arrlenu(all); i++) {
        if (i == 0 || strcmp(all[i], all[i - 1]) != 0)
            arrput(known->routes, all[i]);
    }
    arrput(known->routes, NO_REQUEST);
    arrfree(all);
}

struct candidate {
    const char *route;
    size_t distance;
};

static int compare_candidates(const void *a, const void *b)
{
    const struct candidate *left = a;
    const struct candidate *right = b;
    int order = COMPARE(left->distance, right->distance);
    return order ? order : strcmp(left->route, right->route);
}

/* Lists the routes, nearest to the pattern first. If `among` is given, only those marked there. */
static void add_nearest(struct buffer *out, const struct known *known, const char *pattern,
                        const bool *among)
{
    struct candidate *all = NULL;
    for (size_t i = 0; i + 1 < arrlenu(known->routes); i++) {
        struct candidate one = {known->routes[i],
                                route_pattern_distance(pattern, known->routes[i])};
        if (!among || among[i])
            arrput(all, one);
    }
    ARRAY_SORT(all, compare_candidates);
    for (size_t i = 0; i < arrlenu(all) && i < MOST_LISTED; i++)
        buffer_add_format(out, "%s`%s`", i ? ", " : "", all[i].route);
    if (arrlenu(all) > MOST_LISTED)
        buffer_add_format(out, " and %zu more", arrlenu(all) - MOST_LISTED);
    buffer_add_text(out, ".");
    arrfree(all);
}

static char *explain_route(const struct known *known, const char *pattern, const bool *ambiguous)
{
    if (arrlenu(known->routes) == 1)
        return xformat("no recorded route matches `%s`: nothing was sampled during a request. "
                       "Record while the service is under load.",
                       pattern);
    struct buffer text = {0};
    if (ambiguous)
        buffer_add_format(&text, "`%s` fits several routes. Give --route one of them: ", pattern);
    else
        buffer_add_format(
            &text,
            "no recorded route matches `%s` (`*` is a wildcard). The nearest are: ", pattern);
    add_nearest(&text, known, pattern, ambiguous);
    return buffer_take(&text);
}

static char *choose_routes(struct selection *selection, const struct known *known)
{
    char *error = NULL;
    size_t count = arrlenu(known->routes);
    bool *matches = xcalloc(count, sizeof(*matches));
    for (size_t n = 0; n < arrlenu(selection->route_patterns); n++) {
        const char *pattern = selection->route_patterns[n];
        enum route_match match = route_pattern_match(pattern, known->routes, count, matches);
        if (match != ROUTE_MATCHES && !error)
            error = explain_route(known, pattern, match == ROUTE_IS_AMBIGUOUS ? matches : NULL);
        for (size_t i = 0; match == ROUTE_MATCHES && i < count; i++) {
            if (matches[i] && !selection_lists_route(selection, known->routes[i]))
                arrput(selection->routes, xstrdup(known->routes[i]));
        }
    }
    free(matches);
    return error;
}

static char *check_trace(const struct known *known, struct trace_ids wanted)
{
    bool has_ids = false;
    bool lacks_some = false;
    bool keeps_requests = false;
    for (size_t i = 0; i < arrlenu(known->processes); i++) {
        const struct recorded_process *process = known->processes[i];
        keeps_requests |= process->events.kept_requests != NULL;
        lacks_some |= (process->async_facts & ASYNC_SOME_EVENTS_LACK_IDS) != 0;
        for (size_t n = 0; n < arrlenu(process->label_sets); n++) {
            if (is_same_trace(process->label_sets[n].ids, wanted))
                return NULL;
            has_ids |= trace_ids_are_set(process->label_sets[n].ids);
        }
    }
    struct buffer text = {0};
    buffer_add_format(&text, "nothing was recorded for the trace %s. ", trace_id_text(wanted).text);
    buffer_add_text(&text,
                    has_ids && keeps_requests
                        ? "A busy service keeps only its slow and failed requests, and a few "
                          "others; the report lists the slowest."
                    : has_ids ? "A short request often gets no sample; --format json lists "
                                "the traces that have the most."
                              : "No sample has a trace id: ASP.NET Core makes one only while "
                                "logging or tracing is on.");
    if (lacks_some)
        buffer_add_text(&text, " Some events also came too fast to keep their trace ids.");
    if (arrlenu(known->routes) > 1) {
        buffer_add_text(&text, " --route takes: ");
        add_nearest(&text, known, "", NULL);
    }
    return buffer_take(&text);
}

/* Otherwise the view says why it has no routes. */
static bool may_have_routes(const struct recorded_process *process)
{
    const struct view_type *const *type = view_types;
    while (*type && !((*type)->code->by_route && view_type_is_in_process(*type, process)))
        type++;
    return *type && process_has_labels(process);
}

char *route_choice_settle(struct selection *selection, const struct recording *const *recordings,
                          size_t count)
{
    free_strings(selection->routes);
    selection->routes = NULL;
    struct known known = {0};
    for (size_t n = 0; selection_filters_requests(selection) && n < count; n++) {
        for (size_t i = 0; i < arrlenu(recordings[n]->processes); i++) {
            const struct recorded_process *process = &recordings[n]->processes[i];
            if (selection_has_process(selection, process) && may_have_routes(process))
                arrput(known.processes, process);
        }
    }
    if (!known.processes)
        return NULL;
    list_routes(&known);
    char *error = choose_routes(selection, &known);
    for (size_t i = 0; !error && i < arrlenu(selection->traces); i++)
        error = check_trace(&known, selection->traces[i]);
    arrfree(known.processes);
    arrfree(known.routes);
    return error;
}
