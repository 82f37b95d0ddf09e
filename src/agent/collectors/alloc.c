/* Allocations by type and stack: the runtime's samples, or else every object. */
#include "agent/collectors/collector.h"
#include "agent/collectors/memory/exact_live_objects.h"
#include "agent/collectors/memory/sampled_live_objects.h"
#include "agent/core/callback_guard.h"
#include "agent/core/process.h"
#include "agent/events/own_stack.h"
#include "shared/base/clock.h"
#include "shared/format/settings.h"

static ICorProfilerCallbackVtbl next;
static _Atomic client_set sampling;
static _Atomic client_set counting_all;
static client_set exact_clients; /* the same, but until their last flush */
static _Atomic enum alloc_method sampling_method;
static uint32_t large_size;
static struct span_budget spans;

/* No interface tells whether the runtime can sample at random, so its version has to. */
static enum alloc_method method_for(struct span value)
{
    if (settings_number(value) == ALLOC_EXACT)
        return ALLOC_EXACT;
    return process_runtime_major() >= 10 ? ALLOC_RANDOM : ALLOC_TICKS;
}

static struct event_mask events_for(const struct client *client, struct span value)
{
    (void)client;
    switch (method_for(value)) {
    case ALLOC_EXACT:
        return (struct event_mask){.low = COR_PRF_ENABLE_OBJECT_ALLOCATED |
                                          COR_PRF_MONITOR_OBJECT_ALLOCATED};
    case ALLOC_RANDOM:
        return (struct event_mask){.keywords = KEYWORD_ALLOCATION_SAMPLING};
    default:
        return (struct event_mask){.keywords = KEYWORD_GC, .verbose = true};
    }
}

static bool describe(struct event_aggregate *aggregate, ClassID type, enum aggregate_kind kind,
                     uint64_t bytes)
{
    struct per_thread *thread = per_thread_get();
    if (!thread)
        return false;
    const struct own_stack *stack = own_stack_capture(thread);
    uint64_t now = now_ns();
    *aggregate = (struct event_aggregate){
        .key = {.kind = kind,
                .thread = thread->tid,
                .stack = stack->key,
                .subject = symbol_of_type(type),
                .labels = event_labels_within(&spans, stack->labels, now)},
        .time = now,
        .count = 1,
        .amount = bytes,
    };
    return true;
}

static void take_event(struct runtime_event event)
{
    bool is_tick = event.id == EVENT_ALLOCATION_TICK;
    if (!sampling ||
        (sampling_method == ALLOC_TICKS ? !is_tick : event.id != EVENT_ALLOCATION_SAMPLED))
        return;
    struct allocation_sample sample;
    struct event_aggregate aggregate;
    if (!allocation_read(&sample, event.id, event.payload, sizeof(void *)) || !sample.size ||
        !describe(&aggregate, sample.type, sample.kind, sample.bytes))
        return;
    sampled_live_objects_add(sample.address, sample.size, sample.is_old, &aggregate);
    aggregate.key.detail = sample.detail;
    aggregate_add(&aggregate);
}

static void count_object(ObjectID object, ClassID type)
{
    enum { ALIGNMENT = 8 };
    size_t size = 0;
    BOOL frozen = FALSE;
    struct event_aggregate aggregate;
    CLR(IsFrozenObject, object, &frozen);
    if (frozen || FAILED(CLR(GetObjectSize2, object, &size)) ||
        !describe(&aggregate, type,
                  size >= large_size ? AGGREGATE_LARGE_ALLOCATION : AGGREGATE_ALLOCATION,
                  (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT))
        return;
    exact_live_objects_add(object, &aggregate);
    aggregate_add(&aggregate);
}

static HRESULT allocated(ICorProfilerCallback *self, ObjectID object, ClassID type)
{
    IN_SESSION_IF(counting_all, count_object(object, type));
    return next.ObjectAllocated(self, object, type);
}

static void add_callbacks(ICorProfilerCallbackVtbl *vtbl)
{
    next = *vtbl;
    vtbl->ObjectAllocated = allocated;
}

static enum alloc_method method_of(const struct client *client)
{
    return method_for(settings_find(client->settings, "alloc"));
}

/* A sample's detail is the object's size. An exact count has none. */
static client_set clients_for(const struct aggregate_key *key)
{
    return key->detail ? ~exact_clients : exact_clients;
}

static void write_method(struct client *client, uint64_t time)
{
    aggregate_encode_at(
        client_bit(client),
        &(struct event_aggregate){
            .key = {.kind = AGGREGATE_ALLOC_METHOD, .detail = method_of(client)}, .time = time},
        0);
}

static const char *start(struct client *client, struct span value)
{
    if (clr_version < MEMORY_INFO_VERSION || FAILED(CLR(GetLOHObjectSizeThreshold, &large_size)))
        return "--alloc is off: it needs .NET 8 or later.";
    write_method(client, now_ns());
    if (method_for(value) == ALLOC_EXACT) {
        exact_clients |= client_bit(client);
        counting_all |= client_bit(client);
    } else {
        sampling_method = method_for(value);
        sampling |= client_bit(client);
    }
    return NULL;
}

static void stop(struct client *client)
{
    sampling &= ~client_bit(client);
    counting_all &= ~client_bit(client);
}

static void release(struct client *client)
{
    exact_clients &= ~client_bit(client);
}

const struct collector alloc_collector = {
    .aggregates = KIND_BIT(AGGREGATE_ALLOCATION) | KIND_BIT(AGGREGATE_LARGE_ALLOCATION),
    .filter = clients_for,
    .events_for = events_for,
    .add_callbacks = add_callbacks,
    .take_event = take_event,
    .start = start,
    .stop = stop,
    .release = release,
    .begin_part = write_method,
};
