#include "eventpipe/activities.h"

#include "support/memory.h"

/* A Start that never has a Stop must not make memory grow with the trace. */
enum { MAX_OPEN = 100000 };

enum way { BY_AGE, BY_ID, BY_THREAD, WAYS };

struct open_activity {
    struct {
        uint64_t key;
        struct open_activity *older;
        struct open_activity *newer;
    } in[WAYS];
    struct trace_event start;
    uint8_t payload[];
};

static uint64_t key_of(const struct trace_event *event, uint32_t thread, const void *bytes,
                       size_t size)
{
    const struct event_type *type = event->type;
    uint64_t hash = hash_u64(idmap_pair(event->pid, thread)) ^ (uintptr_t)type->provider;
    return hash_bytes(hash_bytes(hash, type->activity, strlen(type->activity)), bytes, size) | 1;
}

static uint64_t id_key(const struct trace_event *event)
{
    return activity_is_set(&event->activity)
               ? key_of(event, 0, &event->activity, sizeof(event->activity))
               : 0;
}

static uint64_t thread_key(const struct trace_event *event, bool with_payload)
{
    return key_of(event, event->thread, event->payload.data,
                  with_payload ? event->payload.size : 0);
}

static void set_newest(struct activities *activities, enum way way, uint64_t key,
                       struct open_activity *open)
{
    if (way == BY_AGE)
        activities->newest = open;
    else if (open)
        must(idmap_put_pointer(&activities->latest, key, open));
    else
        idmap_remove(&activities->latest, key);
}

static void link_in(struct activities *activities, struct open_activity *open, enum way way,
                    uint64_t key)
{
    open->in[way].key = key;
    open->in[way].older =
        way == BY_AGE ? activities->newest : idmap_get_pointer(&activities->latest, key);
    if (open->in[way].older)
        open->in[way].older->in[way].newer = open;
    set_newest(activities, way, key, open);
}

static void close_activity(struct activities *activities, struct open_activity *open,
                           const struct trace_event *stop, bool is_by_thread)
{
    if (activities->oldest == open)
        activities->oldest = open->in[BY_AGE].newer;
    for (enum way way = BY_AGE; way < WAYS; way++) {
        struct open_activity *older = open->in[way].older;
        struct open_activity *newer = open->in[way].newer;
        if (older)
            older->in[way].newer = newer;
        if (newer)
            newer->in[way].older = older;
        else if (open->in[way].key)
            set_newest(activities, way, open->in[way].key, older);
    }
    activities->count--;
    activities->take(activities->context, (struct activity){&open->start, stop, is_by_thread});
    free(open);
}

static void take_start(struct activities *activities, const struct trace_event *event)
{
    if (activities->count == MAX_OPEN)
        close_activity(activities, activities->oldest, NULL, false);
    struct open_activity *open = xcalloc(1, sizeof(*open) + event->payload.size);
    open->start = *event;
    open->start.payload.data = open->payload;
    if (event->payload.size)
        memcpy(open->payload, event->payload.data, event->payload.size);
    activities->oldest = activities->count++ ? activities->oldest : open;
    link_in(activities, open, BY_AGE, 1);
    uint64_t by_id = id_key(event);
    if (by_id)
        link_in(activities, open, BY_ID, by_id);
    /*
     * A Start within another of its name takes the outer one's id away, unless the event is marked
     * as recursive. Such a pair is still known if both events have the same values.
     */
    if (!by_id || event->payload.size)
        link_in(activities, open, BY_THREAD, thread_key(event, by_id));
}

static void take_stop(struct activities *activities, const struct trace_event *event)
{
    struct open_activity *open = idmap_get_pointer(&activities->latest, id_key(event));
    bool is_by_thread = !open;
    for (int with_payload = 1; !open && with_payload >= 0; with_payload--)
        open = idmap_get_pointer(&activities->latest, thread_key(event, with_payload));
    /* Its own Stop and this one's own Start may both be among those that were lost. */
    if (open && !(is_by_thread && open->start.time < activities->last_loss))
        close_activity(activities, open, event, is_by_thread && !id_key(&open->start));
    else
        activities->take(activities->context, (struct activity){.stop = event});
}

void activities_take(struct activities *activities, const struct trace_event *event)
{
    if (event->follows_loss)
        activities->last_loss = event->time;
    if (event->type->activity)
        (event->type->opcode == OPCODE_START ? take_start : take_stop)(activities, event);
}

void activities_finish(struct activities *activities)
{
    while (activities->oldest)
        close_activity(activities, activities->oldest, NULL, false);
    idmap_free(&activities->latest);
}
