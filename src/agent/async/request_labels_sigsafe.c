#include "agent/async/request_labels.h"

#include "agent/async/activities.h"
#include "agent/async/request_key.h"
#include "agent/async/route.h"
#include "agent/async/type_facts.h"

atomic_bool request_keys_are_wanted;

static void find_route_by_span(struct request_labels *out)
{
    uint64_t span = trace_ids_request_span(out->ids);
    const struct route_text *route = span ? known_routes_find(span) : NULL;
    out->route.length = 0;
    out->key = out->request = 0;
    if (route)
        out->route = *route;
    out->lacks_endpoint = false;
    out->is_detached = true;
}

/* Returns the request whose route it has read, or zero. */
static ObjectID read_route(struct heap_reader *reader, ObjectID request, struct async_locals locals,
                           struct request_labels *out)
{
    if (request)
        return route_read(reader, request, out) ? request : 0;
    ObjectID context = locals.http_context_field ? heap_word(reader, locals.http_context_field) : 0;
    request = field_word(reader, context, FIELD_FEATURES);
    /* Nothing holds this request back, so it may end, and the next one begin, as we read. */
    if (route_read(reader, request, out) && heap_peek(reader, locals.http_context_field) == context)
        return request;
    request_labels_clear(out);
    return 0;
}

void request_labels_read(struct heap_reader *reader, ObjectID request, struct async_locals locals,
                         struct request_labels *out)
{
    request_labels_clear(out);
    request = read_route(reader, request, locals, out);
    if (request && request_keys_are_wanted) {
        out->key = request_key_of(reader, request);
        out->request = request;
    }
    uintptr_t own_field = request_activity_field(reader, request);
    ObjectID own = own_field ? heap_word(reader, own_field) : 0;
    ObjectID activity = locals.activity ? locals.activity : own;
    ObjectID root = activity_root_of(reader, activity);
    activity_read_ids(reader, activity, root, &out->ids);
    if (own && root == own) {
        if (!out->lacks_endpoint)
            known_routes_add(trace_ids_request_span(out->ids),
                             known_routes_position(&out->route, true));
    } else if ((own_field || !request) && activity_is_of_request(reader, root)) {
        /* If one request has started the work and another awaits it, it is for the first. */
        find_route_by_span(out);
    } else if (!request) {
        out->route.length = string_read(reader, field_word(reader, root, FIELD_OPERATION_NAME),
                                        out->route.units, MAX_ROUTE_UNITS);
    } else if (!activity) {
        request_read_header_ids(reader, request, &out->ids);
    }
}
