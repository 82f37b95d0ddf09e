#include "agent/async/request_labels.h"

#include "agent/async/route.h"
#include "agent/async/type_facts.h"

enum { ID_DIGITS = 16, MAX_PARENTS = 64 };

/* Returns zero unless all the digits are lower-case hex, as the W3C format requires. */
static uint64_t parse_id(const WCHAR *digits)
{
    uint64_t id = 0;
    for (int i = 0; i < ID_DIGITS; i++) {
        if (digits[i] >= '0' && digits[i] <= '9')
            id = id << 4 | (uint64_t)(digits[i] - '0');
        else if (digits[i] >= 'a' && digits[i] <= 'f')
            id = id << 4 | (uint64_t)(digits[i] - 'a' + 10);
        else
            return 0;
    }
    return id;
}

static void parse_trace(const WCHAR *digits, struct trace_ids *ids)
{
    for (int i = 0; i < 2 * ID_DIGITS; i++) {
        if ((digits[i] < '0' || digits[i] > '9') && (digits[i] < 'a' || digits[i] > 'f'))
            return;
    }
    ids->trace_high = parse_id(digits);
    ids->trace_low = parse_id(digits + ID_DIGITS);
}

static uint64_t span_of(struct heap_reader *reader, ObjectID activity)
{
    WCHAR digits[ID_DIGITS];
    ObjectID text = field_word(reader, activity, FIELD_SPAN_ID);
    return string_read(reader, text, digits, ID_DIGITS) == ID_DIGITS ? parse_id(digits) : 0;
}

static void read_activity_ids(struct heap_reader *reader, ObjectID activity, ObjectID root,
                              struct trace_ids *ids)
{
    WCHAR digits[2 * ID_DIGITS];
    ObjectID text = field_word(reader, activity, FIELD_TRACE_ID);
    if (string_read(reader, text, digits, COUNT_OF(digits)) == COUNT_OF(digits))
        parse_trace(digits, ids);
    if (!trace_ids_are_set(*ids))
        return;
    ids->span = span_of(reader, activity);
    ids->request_span = root == activity ? 0 : span_of(reader, root);
}

/*
 * ASP.NET Core starts no activity if nothing logs or listens. The caller's trace id is then only in
 * a header, as version-trace-span-flags. The span there is the caller's, and not this request's.
 */
static void read_header_ids(struct heap_reader *reader, ObjectID request, struct trace_ids *ids)
{
    enum { TRACE_AT = 3, HEADER_UNITS = 55 };
    WCHAR header[HEADER_UNITS];
    ObjectID headers = field_word(reader, request, FIELD_REQUEST_HEADERS);
    ObjectID text = field_word(reader, headers, FIELD_TRACE_PARENT);
    if (string_read(reader, text, header, HEADER_UNITS) == HEADER_UNITS &&
        header[TRACE_AT - 1] == '-' && header[TRACE_AT + 2 * ID_DIGITS] == '-')
        parse_trace(header + TRACE_AT, ids);
}

static ObjectID root_of(struct heap_reader *reader, ObjectID activity)
{
    for (int level = 0; level < MAX_PARENTS; level++) {
        ObjectID parent = field_word(reader, activity, FIELD_PARENT);
        if (!parent)
            break;
        activity = parent;
    }
    return activity;
}

static bool is_of_request(struct heap_reader *reader, ObjectID activity)
{
    static const WCHAR wanted[] = u"Microsoft.AspNetCore.Hosting.HttpRequestIn";
    WCHAR name[COUNT_OF(wanted)];
    ObjectID text = field_word(reader, activity, FIELD_OPERATION_NAME);
    return string_read(reader, text, name, COUNT_OF(name)) == COUNT_OF(name) - 1 &&
           memcmp(name, wanted, sizeof(name) - sizeof(*name)) == 0;
}

static void find_route_by_span(struct request_labels *out)
{
    uint64_t span = trace_ids_request_span(out->ids);
    const struct route_text *route = span ? known_routes_find(span) : NULL;
    out->route.length = 0;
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
    ObjectID feature =
        field_word(reader, field_word(reader, request, FIELD_HOST_CONTEXT), FIELD_ACTIVITY_FEATURE);
    uintptr_t own_field = field_address(reader, feature, FIELD_ACTIVITY);
    ObjectID own = own_field ? heap_word(reader, own_field) : 0;
    ObjectID activity = locals.activity ? locals.activity : own;
    ObjectID root = root_of(reader, activity);
    read_activity_ids(reader, activity, root, &out->ids);
    if (own && root == own) {
        if (!out->lacks_endpoint)
            known_routes_add(trace_ids_request_span(out->ids), &out->route);
    } else if ((own_field || !request) && is_of_request(reader, root)) {
        /* If one request has started the work and another awaits it, it is for the first. */
        find_route_by_span(out);
    } else if (!request) {
        out->route.length = string_read(reader, field_word(reader, root, FIELD_OPERATION_NAME),
                                        out->route.units, MAX_ROUTE_UNITS);
    } else if (!activity) {
        read_header_ids(reader, request, &out->ids);
    }
}
