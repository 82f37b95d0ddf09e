#include "agent/requests/lifetimes.h"

#include "agent/async/request_key.h"
#include "agent/async/type_facts.h"
#include "agent/requests/gc_pauses.h"
#include "agent/requests/request_fields.h"
#include "agent/requests/request_queue.h"
#include "shared/base/clock.h"
#include "shared/base/inlining.h"

enum { FIRST_FAILING_STATUS = 500, ACTIVITY_ERROR = 2 };

atomic_bool has_seen_requests;
atomic_bool has_seen_activities;

static uint64_t reset_at;
static atomic_bool has_overflowed;

void lifetimes_reset(void)
{
    has_seen_requests = has_seen_activities = has_overflowed = false;
    reset_at = now_ns();
}

/* Once a request has not fitted in the table, one that we do not know may have begun just now. */
RARE_PATH struct open_request earlier_request(uint64_t key, uint64_t start)
{
    uint64_t now = now_ns();
    uint64_t begin = start ? start : has_overflowed ? now : reset_at;
    return (struct open_request){.key = key,
                                 .start = begin,
                                 .paused_before = begin > reset_at ? gc_pauses_until(now) : 0,
                                 .flags = start ? 0 : OPEN_START_UNKNOWN};
}

static bool add(struct open_request *entry, atomic_bool *has_seen)
{
    if (!*has_seen)
        *has_seen = true;
    entry->start = now_ns();
    entry->paused_before = gc_pauses_until(entry->start);
    if (open_requests_add(entry))
        return true;
    has_overflowed = true;
    return false;
}

uint64_t request_begin(struct heap_reader *reader, ObjectID request, struct open_request entry)
{
    entry.key = request_key_of(reader, request);
    ObjectID activity = request_activity(reader, request);
    entry.span = activity ? activity_span_of(reader, activity) : 0;
    known_routes_prefetch(entry.span);
    return add(&entry, &has_seen_requests) ? entry.key : 0;
}

static struct request_ended describe_end(const struct open_request *entry, uint64_t now)
{
    return (struct request_ended){.event = EVENT_ENDED,
                                  .flags =
                                      entry->flags & OPEN_START_UNKNOWN ? REQUEST_START_UNKNOWN : 0,
                                  .route = entry->route,
                                  .key = entry->key,
                                  .start = entry->start < now ? entry->start : now,
                                  .end = now,
                                  .paused_before = entry->paused_before,
                                  .paused_after = gc_pauses_until(now)};
}

static void queue_end(struct request_ended ended, struct trace_ids ids)
{
    bool has_ids = trace_ids_are_set(ids);
    ended.flags |= has_ids ? ENDED_HAS_IDS : 0;
    struct request_ended_with_ids entry = {ended, ids};
    request_queue_put(&entry, has_ids ? sizeof(entry) : sizeof(ended));
}

void request_end(struct heap_reader *reader, ObjectID request)
{
    uint64_t now = now_ns();
    uint64_t key = request_key_of(reader, request);
    struct open_request entry;
    if (!open_requests_remove(key, &entry))
        entry = earlier_request(key, request_start_time(reader, request, now));
    struct request_ended ended = describe_end(&entry, now);
    ended.status = (uint16_t)field_int(reader, request, FIELD_STATUS);
    if (ended.status >= FIRST_FAILING_STATUS || field_word(reader, request, FIELD_EXCEPTION))
        ended.flags |= REQUEST_FAILED;
    if (!ended.route)
        ended.route = request_route(reader, request, true);
    struct trace_ids ids = request_ids(reader, request);
    /* Work that the request leaves behind finds its route by the span. */
    if (ids.span)
        known_routes_add(ids.span, ended.route);
    queue_end(ended, ids);
}

bool activity_is_root(struct heap_reader *reader, ObjectID activity)
{
    return activity && !field_word(reader, activity, FIELD_PARENT) &&
           !activity_is_of_request(reader, activity) && activity_span_of(reader, activity);
}

/* A program may start an activity twice, or stop it twice. The second call does nothing. */
RARE_PATH void activity_begin(struct heap_reader *reader, ObjectID activity, ObjectHandleID handle)
{
    struct open_request entry = {.key = activity_span_of(reader, activity),
                                 .anchor = handle,
                                 .route = activity_route(reader, activity),
                                 .flags = OPEN_IS_ACTIVITY};
    if (open_requests_find(entry.key) || field_word(reader, activity, FIELD_DURATION))
        CLR(DestroyHandle, handle);
    else
        add(&entry, &has_seen_activities);
}

RARE_PATH void activity_end(struct heap_reader *reader, ObjectID activity)
{
    uint64_t now = now_ns();
    uint64_t key = activity_span_of(reader, activity);
    struct open_request entry;
    if (!open_requests_remove(key, &entry)) {
        if (field_word(reader, activity, FIELD_DURATION))
            return;
        entry = earlier_request(key, activity_start_time(reader, activity, now));
        entry.route = activity_route(reader, activity);
    }
    struct request_ended ended = describe_end(&entry, now);
    ended.flags |= field_int(reader, activity, FIELD_STATUS) == ACTIVITY_ERROR ? REQUEST_FAILED : 0;
    struct trace_ids ids = {0};
    activity_read_ids(reader, activity, activity, &ids);
    queue_end(ended, ids);
}
