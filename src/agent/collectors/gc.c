/*
 * Each collection and each suspension. The callbacks know only two reasons and cannot tell a
 * background collection from a blocking one, so collections come from the runtime's events.
 */
#include "agent/collectors/collector.h"
#include "agent/core/callback_guard.h"
#include "agent/core/threads.h"
#include "agent/events/event_queue.h"
#include "agent/events/events.h"
#include "agent/events/own_stack.h"
#include "shared/base/clock.h"

/* The agent's thread turns the thread and the stack into ids. */
struct collection_start {
    struct recorded_collection collection;
    uint64_t stack;
    pid_t thread;
};

static ICorProfilerCallbackVtbl next;
static _Atomic client_set running;

/* The runtime holds its thread lock throughout a suspension, so two never overlap. */
static struct recorded_suspension suspension;

static struct buffer suspensions, starts, ends;
static struct {
    bool pause;
    uint32_t collections[2]; /* by whether it is a background one: its number, or zero */
} unfinished;

/* Written under the collector's own lock, by the thread that asks for a collection. */
static _Atomic uint64_t trigger_stack;
static _Atomic pid_t trigger_thread;

/* If two sessions ask for these events, each comes twice. Only a start would then count twice. */
static _Atomic uint32_t last_started;

static void encode_suspension(const void *content)
{
    unfinished.pause = false;
    record_encode_entry(&suspensions, RECORD_SUSPENSIONS, content);
}

static void encode_start(const void *content)
{
    const struct collection_start *entry = content;
    struct recorded_collection collection = entry->collection;
    unfinished.pause = true;
    unfinished.collections[collection.kind == GC_BACKGROUND] = collection.number;
    collection.thread = threads_define_tid(entry->thread);
    collection.node = own_stack_node(entry->stack);
    record_encode_entry(&starts, RECORD_COLLECTIONS_STARTED, &collection);
}

static void encode_end(const void *content)
{
    const struct recorded_collection *collection = content;
    for (size_t i = 0; i < COUNT_OF(unfinished.collections); i++) {
        if (unfinished.collections[i] == collection->number)
            unfinished.collections[i] = 0;
    }
    record_encode_entry(&ends, RECORD_COLLECTIONS_ENDED, collection);
}

static HRESULT suspension_started(ICorProfilerCallback *self, COR_PRF_SUSPEND_REASON reason)
{
    suspension = (struct recorded_suspension){.start = running ? now_ns() : 0, .reason = reason};
    return next.RuntimeSuspendStarted(self, reason);
}

static HRESULT suspension_reached(ICorProfilerCallback *self)
{
    if (suspension.start)
        suspension.to_stop = now_ns() - suspension.start;
    return next.RuntimeSuspendFinished(self);
}

static HRESULT suspension_ending(ICorProfilerCallback *self)
{
    suspension.duration = now_ns() - suspension.start;
    IN_SESSION_IF(running && suspension.start,
                  event_queue_put(encode_suspension, &suspension, sizeof(suspension)));
    suspension.start = 0;
    return next.RuntimeResumeStarted(self);
}

static void add_callbacks(ICorProfilerCallbackVtbl *vtbl)
{
    next = *vtbl;
    vtbl->RuntimeSuspendStarted = suspension_started;
    vtbl->RuntimeSuspendFinished = suspension_reached;
    vtbl->RuntimeResumeStarted = suspension_ending;
}

static void note_start(struct runtime_event event)
{
    struct collection_start entry = {{.start = now_ns()}, trigger_stack, trigger_thread};
    collection_read_start(&entry.collection, event.payload);
    if (atomic_exchange(&last_started, entry.collection.number) != entry.collection.number)
        event_queue_put(encode_start, &entry, sizeof(entry));
}

static void take_event(struct runtime_event event)
{
    if (event.id == EVENT_GC_START) {
        note_start(event);
        return;
    }
    struct per_thread *thread = event.id == EVENT_GC_TRIGGERED || event.id == EVENT_GC_END ||
                                        event.id == EVENT_GC_HEAP_STATS
                                    ? per_thread_get()
                                    : NULL;
    if (!thread)
        return;
    struct recorded_collection *ended = thread_part(thread, PART_COLLECTION);
    if (event.id == EVENT_GC_TRIGGERED) {
        trigger_stack = own_stack_capture(thread)->key;
        trigger_thread = thread->tid;
    } else if (event.id == EVENT_GC_END) {
        struct event_value number;
        runtime_event_read(event, "Count", &number);
        *ended = (struct recorded_collection){.end = now_ns(), .number = (uint32_t)number.number};
    } else if (ended->end) {
        collection_read_sizes(ended, event.payload);
        event_queue_put(encode_end, ended, sizeof(*ended));
        ended->end = 0;
    }
}

static void write_entries(client_set set, enum record_kind kind, struct buffer *entries)
{
    FOR_EACH_CLIENT (client, set) {
        if (entries->size)
            record_write(&client->out, kind, buffer_span(entries));
        client->out.failed |= entries->failed;
    }
    buffer_recycle(entries);
}

static void write_batches(client_set set)
{
    write_entries(set, RECORD_COLLECTIONS_STARTED, &starts);
    write_entries(set, RECORD_COLLECTIONS_ENDED, &ends);
    write_entries(set, RECORD_SUSPENSIONS, &suspensions);
}

static const char *start(struct client *client, struct span value)
{
    (void)value;
    write_batches(running);
    if (!running) {
        memset(&unfinished, 0, sizeof(unfinished));
        per_thread_reset(PART_COLLECTION, sizeof(struct recorded_collection));
        trigger_stack = 0;
        trigger_thread = 0;
    }
    running |= client_bit(client);
    return NULL;
}

static void flush(struct client *client)
{
    (void)client;
    write_batches(running);
}

/* The client gets nothing later, such as the collection with which `live` may end. */
static void finish(struct client *client)
{
    client_set until_now = atomic_fetch_and(&running, ~client_bit(client));
    events_drain(false);
    write_batches(until_now);
}

static bool is_midway(void)
{
    return unfinished.pause || unfinished.collections[0] || unfinished.collections[1];
}

static void release(struct client *client)
{
    (void)client;
    if (running)
        return;
    buffer_free(&starts);
    buffer_free(&ends);
    buffer_free(&suspensions);
}

const struct collector gc_collector = {
    .uses_events = true,
    .measures_time = true,
    .events = {.low = COR_PRF_MONITOR_SUSPENDS, .keywords = KEYWORD_GC},
    .add_callbacks = add_callbacks,
    .take_event = take_event,
    .start = start,
    .flush = flush,
    .finish = finish,
    .release = release,
    .is_midway = is_midway,
};
