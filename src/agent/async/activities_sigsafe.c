#include "agent/async/activities.h"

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

uint64_t activity_span_of(struct heap_reader *reader, ObjectID activity)
{
    WCHAR digits[ID_DIGITS];
    ObjectID text = field_word(reader, activity, FIELD_SPAN_ID);
    return string_read(reader, text, digits, ID_DIGITS) == ID_DIGITS ? parse_id(digits) : 0;
}

void activity_read_ids(struct heap_reader *reader, ObjectID activity, ObjectID root,
                       struct trace_ids *ids)
{
    WCHAR digits[2 * ID_DIGITS];
    ObjectID text = field_word(reader, activity, FIELD_TRACE_ID);
    if (string_read(reader, text, digits, COUNT_OF(digits)) == COUNT_OF(digits))
        parse_trace(digits, ids);
    if (!trace_ids_are_set(*ids))
        return;
    ids->span = activity_span_of(reader, activity);
    ids->request_span = root == activity ? 0 : activity_span_of(reader, root);
}

/*
 * ASP.NET Core starts no activity if nothing logs or listens. The caller's trace id is then only in
 * a header, as version-trace-span-flags. The span there is the caller's, and not this request's.
 */
void request_read_header_ids(struct heap_reader *reader, ObjectID request, struct trace_ids *ids)
{
    enum { TRACE_AT = 3, HEADER_UNITS = 55 };
    WCHAR header[HEADER_UNITS];
    ObjectID headers = field_word(reader, request, FIELD_REQUEST_HEADERS);
    ObjectID text = field_word(reader, headers, FIELD_TRACE_PARENT);
    if (string_read(reader, text, header, HEADER_UNITS) == HEADER_UNITS &&
        header[TRACE_AT - 1] == '-' && header[TRACE_AT + 2 * ID_DIGITS] == '-')
        parse_trace(header + TRACE_AT, ids);
}

ObjectID activity_root_of(struct heap_reader *reader, ObjectID activity)
{
    for (int level = 0; level < MAX_PARENTS; level++) {
        ObjectID parent = field_word(reader, activity, FIELD_PARENT);
        if (!parent)
            break;
        activity = parent;
    }
    return activity;
}

bool activity_is_of_request(struct heap_reader *reader, ObjectID activity)
{
    static const WCHAR wanted[] = u"Microsoft.AspNetCore.Hosting.HttpRequestIn";
    return string_is(reader, field_word(reader, activity, FIELD_OPERATION_NAME), wanted,
                     COUNT_OF(wanted) - 1);
}

uintptr_t request_activity_field(struct heap_reader *reader, ObjectID request)
{
    ObjectID context = field_word(reader, request, FIELD_HOST_CONTEXT);
    return field_address(reader, field_word(reader, context, FIELD_ACTIVITY_FEATURE),
                         FIELD_ACTIVITY);
}
