/*
 * A Start event gets a new activity id, which flows along with the work. Its Stop has that id only
 * if the flow reaches it, and nothing flows from an async method back to its caller. So if a
 * library starts a command in one call and stops it in the next, as Npgsql does, the Stop has the
 * caller's id. That equals the Start's related id, or is empty if the caller is in no activity.
 */
#include "cli/eventpipe/activities.h"

#include "cli/support/memory.h"

/* Bounds memory when Start events never get a Stop. */
enum { MAX_OPEN = 100000 };

enum way { BY_AGE, BY_ID, BY_THREAD, BY_CALLER, WAYS };

struct open_activity {
    struct {
        uint64_t key;
        struct open_activity *older;
        struct open_activity *newer;
    } in[WAYS];
    bool has_overlapped;      /* with another activity of the same caller */
    struct trace_event start; /* or a Stop without an id, which waits to be paired */
    uint8_t payload[];
};

/* Statistics over all activities of one name in one process. */
struct activity_kind {
    uint64_t paired_by_id;
    uint64_t paired_in_turn;
    bool is_out_of_turn;
    struct open_activity *waiting;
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

static uint64_t caller_key(const struct trace_event *event, const struct activity_id *caller)
{
    return activity_is_set(caller) && event->type->provider->kind == PROVIDER_APPLICATION
               ? key_of(event, UINT32_MAX, caller, sizeof(*caller))
               : 0;
}

static struct activity_kind *kind_of(struct activities *activities, const struct trace_event *event)
{
    uint64_t key = key_of(event, 0, NULL, 0);
    struct activity_kind *kind = idmap_get_pointer(&activities->kinds, key);
    if (!kind)
        must(idmap_put_pointer(&activities->kinds, key, kind = xcalloc(1, sizeof(*kind))));
    return kind;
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

static void unlink_activity(struct activities *activities, struct open_activity *open)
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
}

static bool is_stop(const struct open_activity *open)
{
    return open->start.type->opcode != OPCODE_START;
}

static void close_activity(struct activities *activities, struct open_activity *open,
                           const struct trace_event *stop, enum pairing pairing)
{
    unlink_activity(activities, open);
    activities->waiting_stops -= is_stop(open);
    activities->take(activities->context, is_stop(open)
                                              ? (struct activity){.stop = &open->start}
                                              : (struct activity){&open->start, stop, pairing});
    free(open);
}

static struct open_activity *keep(struct activities *activities, const struct trace_event *event)
{
    if (activities->count == MAX_OPEN)
        close_activity(activities, activities->oldest, NULL, PAIRED_SURELY);
    struct open_activity *open = xcalloc(1, sizeof(*open) + event->payload.size);
    open->start = *event;
    open->start.payload.data = open->payload;
    if (event->payload.size)
        memcpy(open->payload, event->payload.data, event->payload.size);
    activities->oldest = activities->count++ ? activities->oldest : open;
    link_in(activities, open, BY_AGE, 1);
    return open;
}

static bool has_no_caller(const struct open_activity *open)
{
    return is_stop(open) ||
           (open->in[BY_ID].key && !activity_is_set(&open->start.related_activity));
}

/*
 * A Stop without an id may belong to an activity that began before the trace. So we pair such Stops
 * only if they alternate strictly with the Starts, and outnumber the pairs that had ids.
 */
static void pair_in_turn(struct activities *activities)
{
    for (struct open_activity *open = activities->oldest; open; open = open->in[BY_AGE].newer) {
        if (!has_no_caller(open))
            continue;
        struct activity_kind *kind = kind_of(activities, &open->start);
        kind->is_out_of_turn |= is_stop(open) == !kind->waiting || activities->last_loss;
        kind->paired_in_turn += is_stop(open);
        kind->waiting = is_stop(open) ? NULL : open;
    }
    for (struct open_activity *open = activities->oldest, *next; open; open = next) {
        next = open->in[BY_AGE].newer;
        if (!has_no_caller(open))
            continue;
        struct activity_kind *kind = kind_of(activities, &open->start);
        if (!is_stop(open)) {
            kind->waiting = open;
        } else if (kind->is_out_of_turn || kind->paired_in_turn <= kind->paired_by_id) {
            close_activity(activities, open, NULL, PAIRED_SURELY);
        } else {
            close_activity(activities, kind->waiting, &open->start, PAIRED_SURELY);
            unlink_activity(activities, open);
            activities->waiting_stops--;
            free(open);
        }
    }
    for (size_t i = 0; i < activities->kinds.capacity; i++) {
        if (activities->kinds.slots[i].key)
            ((struct activity_kind *)(uintptr_t)activities->kinds.slots[i].value)->waiting = NULL;
    }
}

static void take_start(struct activities *activities, const struct trace_event *event)
{
    struct open_activity *open = keep(activities, event);
    uint64_t by_caller = caller_key(event, &event->related_activity);
    if (by_caller)
        link_in(activities, open, BY_CALLER, by_caller);
    uint64_t by_id = id_key(event);
    if (by_id)
        link_in(activities, open, BY_ID, by_id);
    /*
     * A Start nested in another of the same name removes the outer one's id, unless the event is
     * marked as recursive. We can still pair the outer one if its Start and Stop have equal
     * payloads.
     */
    if (!by_id || event->payload.size)
        link_in(activities, open, BY_THREAD, thread_key(event, by_id));
}

/* Pairs a Stop that carries its caller's id. Returns false if that caller has no open activity. */
static bool pair_by_caller(struct activities *activities, const struct trace_event *stop)
{
    struct open_activity *open =
        idmap_get_pointer(&activities->latest, caller_key(stop, &stop->activity));
    if (!open || open->start.time < activities->last_loss)
        return false;
    struct open_activity *other = open->in[BY_CALLER].older;
    if (other)
        open->has_overlapped = other->has_overlapped = true;
    close_activity(activities, open, stop, open->has_overlapped ? PAIRED_BY_GUESS : PAIRED_SURELY);
    return true;
}

static void take_stop(struct activities *activities, const struct trace_event *event)
{
    struct open_activity *open = idmap_get_pointer(&activities->latest, id_key(event));
    if (open) {
        kind_of(activities, event)->paired_by_id++;
        close_activity(activities, open, event, PAIRED_SURELY);
        return;
    }
    for (int with_payload = 1; !open && with_payload >= 0; with_payload--)
        open = idmap_get_pointer(&activities->latest, thread_key(event, with_payload));
    /* Do not pair across lost events: they may include this Start's Stop, and this Stop's Start. */
    if (open && open->start.time >= activities->last_loss) {
        close_activity(activities, open, event,
                       id_key(&open->start) ? PAIRED_SURELY : PAIRED_BY_THREAD);
    } else if (!id_key(event) && event->type->provider->kind == PROVIDER_APPLICATION) {
        keep(activities, event);
        if (++activities->waiting_stops >= MAX_OPEN / 4)
            pair_in_turn(activities);
    } else if (!pair_by_caller(activities, event)) {
        activities->take(activities->context, (struct activity){.stop = event});
    }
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
    pair_in_turn(activities);
    while (activities->oldest)
        close_activity(activities, activities->oldest, NULL, PAIRED_SURELY);
    idmap_free_with_values(&activities->kinds);
    idmap_free(&activities->latest);
}
