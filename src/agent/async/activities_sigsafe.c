#include "agent/async/activities.h"

#include "agent/async/type_facts.h"

enum { ID_DIGITS = 16, MAX_PARENTS = 64 };

/*
 * Returns false unless all the digits are lower-case hex, as the W3C format requires. It takes four
 * at a time and has no branch, since a processor cannot predict which of them are letters.
 */
static bool parse_id(const WCHAR *digits, uint64_t *id)
{
    const uint64_t each = UINT64_C(0x0001000100010001);
    uint64_t wrong = 0;
    for (int i = 0; i < ID_DIGITS; i += 4) {
        uint64_t units;
        memcpy(&units, digits + i, sizeof(units));
        uint64_t values = ((units & 15 * each) + (units >> 6 & each) * 9) & 15 * each;
        uint64_t letters = (values + 6 * each) >> 4 & each;
        wrong |= units ^ (values + '0' * each + letters * ('a' - '0' - 10));
        *id = *id << 16 | (values * UINT64_C(0x1000010000100001)) >> 48;
    }
    return !wrong;
}

static void parse_trace(const WCHAR *digits, struct trace_ids *ids)
{
    uint64_t high = 0;
    uint64_t low = 0;
    if (!parse_id(digits, &high) || !parse_id(digits + ID_DIGITS, &low))
        return;
    ids->trace_high = high;
    ids->trace_low = low;
}

uint64_t activity_span_of(struct heap_reader *reader, ObjectID activity)
{
    WCHAR digits[ID_DIGITS];
    ObjectID text = field_word(reader, activity, FIELD_SPAN_ID);
    uint64_t id = 0;
    return string_read(reader, text, digits, ID_DIGITS) == ID_DIGITS && parse_id(digits, &id) ? id
                                                                                              : 0;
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
