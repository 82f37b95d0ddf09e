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

/* Every request's activity has the same name, so there the route must come from elsewhere. */
static void name_by_activity(struct heap_reader *reader, ObjectID root, struct request_labels *out)
{
    static const WCHAR of_requests[] = u"Microsoft.AspNetCore.Hosting.HttpRequestIn";
    ObjectID name = field_word(reader, root, FIELD_OPERATION_NAME);
    out->route_length = string_read(reader, name, out->route, MAX_ROUTE_UNITS);
    if (out->route_length == COUNT_OF(of_requests) - 1 &&
        memcmp(out->route, of_requests, out->route_length * sizeof(WCHAR)) == 0)
        out->route_length = 0;
}

void request_labels_read(struct heap_reader *reader, ObjectID request, struct async_locals locals,
                         struct request_labels *out)
{
    if (!request)
        request = field_word(reader, locals.http_context, FIELD_FEATURES);
    ObjectID root = root_of(reader, locals.activity);
    read_activity_ids(reader, locals.activity, root, &out->ids);
    if (!route_read(reader, request, out))
        name_by_activity(reader, root, out);
    else if (!locals.activity)
        read_header_ids(reader, request, &out->ids);
}
