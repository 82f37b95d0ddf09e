#include "cli/export/json_requests.h"

#include "cli/analysis/route_mapper.h"
#include "cli/analysis/trace_id.h"
#include "cli/analysis/view_routes.h"
#include "cli/support/memory.h"

/* A busy service has about as many traces as samples. */
enum { MOST_TRACES = 100 };

struct trace_weight {
    struct request request;
    uint64_t weight;
};

static int compare_ids(const void *a, const void *b)
{
    const struct trace_ids *left = &((const struct trace_weight *)a)->request.ids;
    const struct trace_ids *right = &((const struct trace_weight *)b)->request.ids;
    int order = COMPARE(left->trace_high, right->trace_high);
    return order ? order : COMPARE(left->trace_low, right->trace_low);
}

static int compare_weights(const void *a, const void *b)
{
    int order =
        COMPARE(((const struct trace_weight *)b)->weight, ((const struct trace_weight *)a)->weight);
    return order ? order : compare_ids(a, b);
}

/* Has an entry for each request with a trace, and those of one trace are together. */
static struct trace_weight *weigh_requests(const struct profile *profile)
{
    uint64_t *weights = xcalloc(arrlenu(profile->requests) + 1, sizeof(*weights));
    for (size_t i = 0; i < arrlenu(profile->request_weights); i++)
        weights[profile->request_weights[i].request] += profile->request_weights[i].weight;
    struct trace_weight *all = NULL;
    for (size_t i = 0; i < arrlenu(profile->requests); i++) {
        if (weights[i + 1] && trace_ids_are_set(profile->requests[i].ids))
            arrput(all, ((struct trace_weight){profile->requests[i], weights[i + 1]}));
    }
    free(weights);
    ARRAY_SORT(all, compare_ids);
    return all;
}

/* A trace can have several requests in a process. It then gets the route of its heaviest span. */
static struct trace_weight *weigh_traces(const struct profile *profile)
{
    struct trace_weight *spans = weigh_requests(profile);
    struct trace_weight *traces = NULL;
    uint64_t heaviest = 0;
    for (size_t i = 0; i < arrlenu(spans); i++) {
        if (i == 0 || compare_ids(&spans[i - 1], &spans[i]) != 0) {
            arrput(traces, ((struct trace_weight){{NULL, spans[i].request.ids}, 0}));
            heaviest = 0;
        }
        arrlast(traces).weight += spans[i].weight;
        if (is_real_route(spans[i].request.route) && spans[i].weight > heaviest) {
            arrlast(traces).request.route = spans[i].request.route;
            heaviest = spans[i].weight;
        }
    }
    arrfree(spans);
    ARRAY_SORT(traces, compare_weights);
    return traces;
}

json_t *json_traces(const struct view *view)
{
    if (!view->routes || view->type->code->has_no_ids)
        return json_null();
    struct trace_weight *traces = weigh_traces(&view->profile);
    json_t *list = json_array();
    for (size_t i = 0; i < arrlenu(traces) && i < MOST_TRACES; i++) {
        json_t *bounds = view_lacks_some_ids(view) ? json_pack("[s]", "weight") : NULL;
        json_array_append_new(list,
                              json_pack("{ss ss? sI so*}", "trace_id",
                                        trace_id_text(traces[i].request.ids).text, "route",
                                        traces[i].request.route, "weight",
                                        (json_int_t)traces[i].weight, "lower_bounds", bounds));
    }
    arrfree(traces);
    return list;
}

struct idmap json_routes_by_node(const struct profile *profile)
{
    struct idmap objects = {0};
    for (size_t i = 0; i < arrlenu(profile->request_weights); i++) {
        struct request_weight part = profile->request_weights[i];
        const char *route = profile_request_of(profile, part.request).route;
        if (!route)
            continue;
        json_t *object = idmap_get_pointer(&objects, part.node);
        if (!object)
            must(idmap_put_pointer(&objects, part.node, object = json_object()));
        json_int_t earlier = json_integer_value(json_object_get(object, route));
        json_object_set_new(object, route, json_integer(earlier + (json_int_t)part.weight));
    }
    return objects;
}
