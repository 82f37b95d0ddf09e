#include "agent/requests/request_fields.h"

#include "agent/async/route.h"
#include "agent/async/type_facts.h"
#include "agent/core/heap_gate.h"
#include "shared/base/clock.h"
#include "shared/base/idmap.h"
#include "shared/base/inlining.h"

enum { MAX_ACTIVITY_NAMES = 500, POSITION_MASK = 2 * MAX_KNOWN_ROUTES - 1 };

/* Each has most of a hash of an endpoint's address, and then the position of its route. */
static _Atomic uint64_t recent_routes[256];
static atomic_uint activity_names;

void request_fields_reset(void)
{
    memset(recent_routes, 0, sizeof(recent_routes));
    activity_names = 0;
}

ObjectID request_of_context(struct heap_reader *reader, ObjectID context)
{
    return field_word(reader, field_word(reader, context, FIELD_HTTP_CONTEXT), FIELD_FEATURES);
}

bool request_is_open(struct heap_reader *reader, ObjectID request)
{
    return request &&
           request_of_context(reader, field_word(reader, request, FIELD_HOST_CONTEXT)) == request;
}

ObjectID request_activity(struct heap_reader *reader, ObjectID request)
{
    uintptr_t field = request_activity_field(reader, request);
    return field ? heap_word(reader, field) : 0;
}

struct trace_ids request_ids(struct heap_reader *reader, ObjectID request)
{
    struct trace_ids ids = {0};
    ObjectID activity = request_activity(reader, request);
    if (activity)
        activity_read_ids(reader, activity, activity, &ids);
    else
        request_read_header_ids(reader, request, &ids);
    return ids;
}

/* An address means the same object only until the gate's state changes. */
uint32_t request_route(struct heap_reader *reader, ObjectID request, bool is_final)
{
    ObjectID endpoint = route_endpoint_of(reader, request);
    if (!endpoint && !is_final)
        return 0;
    uint8_t method = (uint8_t)field_int(reader, request, FIELD_HTTP_METHOD);
    uint64_t hash = hash_u64(hash_u64(heap_gate.state << 8 | method) + endpoint);
    _Atomic uint64_t *recent = &recent_routes[hash % COUNT_OF(recent_routes)];
    uint64_t entry = atomic_load_explicit(recent, memory_order_relaxed);
    if ((entry ^ hash) <= POSITION_MASK)
        return entry & POSITION_MASK;
    struct request_labels labels;
    request_labels_clear(&labels);
    /* On the agent's thread, the request can change between the two reads. */
    if (!route_read(reader, request, &labels) || route_endpoint_of(reader, request) != endpoint ||
        (uint8_t)field_int(reader, request, FIELD_HTTP_METHOD) != method)
        return 0;
    uint32_t position = known_routes_position(&labels.route, true);
    atomic_store_explicit(recent, (hash & ~(uint64_t)POSITION_MASK) | position,
                          memory_order_relaxed);
    return position;
}

uint32_t activity_route(struct heap_reader *reader, ObjectID activity)
{
    static const struct route_text others = {18, u"[other activities]"};
    struct route_text name;
    name.length = string_read(reader, field_word(reader, activity, FIELD_OPERATION_NAME),
                              name.units, MAX_ROUTE_UNITS);
    uint32_t position = known_routes_position(&name, false);
    if (position)
        return position;
    bool has_room = activity_names < MAX_ACTIVITY_NAMES && name.length;
    activity_names += has_room;
    return known_routes_position(has_room ? &name : &others, true);
}

/* A DateTime counts steps of 100 ns from the year 1, and has its kind in the two highest bits. */
uint64_t activity_start_time(struct heap_reader *reader, ObjectID activity, uint64_t now)
{
    const uint64_t steps_until_1970 = UINT64_C(621355968000000000);
    uint64_t steps = field_word(reader, activity, FIELD_START_TIME) << 2 >> 2;
    uint64_t today = steps_until_1970 + clock_ns(CLOCK_REALTIME) / 100;
    uint64_t age = today > steps ? today - steps : 0;
    return steps && age < now / 100 ? now - age * 100 : 0;
}

/* Stopwatch reads the same clock as we do. ASP.NET Core uses it only while something listens. */
RARE_PATH uint64_t request_start_time(struct heap_reader *reader, ObjectID request, uint64_t now)
{
    uint64_t time =
        field_word(reader, field_word(reader, request, FIELD_HOST_CONTEXT), FIELD_START_TIME);
    return time && time <= now
               ? time
               : activity_start_time(reader, request_activity(reader, request), now);
}
