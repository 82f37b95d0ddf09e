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

struct suspension {
    uint64_t start;
    uint64_t reached;
    uint64_t end;
    uint32_t reason;
};

struct collection_start {
    uint64_t time;
    uint64_t stack;
    pid_t thread;
    uint32_t number;
    uint32_t generation;
    uint32_t reason;
    uint32_t kind;
};

struct collection_end {
    uint64_t time;
    uint32_t number;
    uint64_t promoted;
    uint64_t sizes[GC_GENERATIONS];
};

static ICorProfilerCallbackVtbl next;
static _Atomic client_set running;

/* The runtime holds its thread lock throughout a suspension, so two never overlap. */
static struct suspension suspension;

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
    const struct suspension *entry = content;
    unfinished.pause = false;
    buffer_add_uleb(&suspensions, entry->start);
    buffer_add_uleb(&suspensions, entry->reached - entry->start);
    buffer_add_uleb(&suspensions, entry->end - entry->start);
    buffer_add_uleb(&suspensions, entry->reason);
}

static void encode_start(const void *content)
{
    const struct collection_start *entry = content;
    unfinished.pause = true;
    unfinished.collections[entry->kind == GC_BACKGROUND] = entry->number;
    buffer_add_uleb(&starts, entry->number);
    buffer_add_uleb(&starts, entry->time);
    buffer_add_uleb(&starts, entry->generation);
    buffer_add_uleb(&starts, entry->reason);
    buffer_add_uleb(&starts, entry->kind);
    buffer_add_uleb(&starts, threads_define_tid(entry->thread));
    buffer_add_uleb(&starts, own_stack_node(entry->stack));
}

static void encode_end(const void *content)
{
    const struct collection_end *entry = content;
    for (size_t i = 0; i < COUNT_OF(unfinished.collections); i++) {
        if (unfinished.collections[i] == entry->number)
            unfinished.collections[i] = 0;
    }
    buffer_add_uleb(&ends, entry->number);
    buffer_add_uleb(&ends, entry->time);
    buffer_add_uleb(&ends, entry->promoted);
    for (int generation = 0; generation < GC_GENERATIONS; generation++)
        buffer_add_uleb(&ends, entry->sizes[generation]);
}

static HRESULT suspension_started(ICorProfilerCallback *self, COR_PRF_SUSPEND_REASON reason)
{
    uint64_t now = running ? now_ns() : 0;
    suspension = (struct suspension){now, now, now, reason};
    return next.RuntimeSuspendStarted(self, reason);
}

static HRESULT suspension_reached(ICorProfilerCallback *self)
{
    if (suspension.start)
        suspension.reached = now_ns();
    return next.RuntimeSuspendFinished(self);
}

static HRESULT suspension_ending(ICorProfilerCallback *self)
{
    suspension.end = now_ns();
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

static void note_start(struct cursor *payload)
{
    struct collection_start entry = {now_ns(), trigger_stack, trigger_thread, 0, 0, 0, 0};
    entry.number = cursor_u32(payload);
    entry.generation = cursor_u32(payload);
    entry.reason = cursor_u32(payload);
    entry.kind = cursor_u32(payload);
    if (atomic_exchange(&last_started, entry.number) != entry.number)
        event_queue_put(encode_start, &entry, sizeof(entry));
}

static void note_sizes(struct cursor *payload, struct collection_end *entry)
{
    /* Pinned objects came later, so they follow the figures on finalizers and handles. */
    enum { BEFORE_PINNED = 2 * sizeof(uint64_t) + 3 * sizeof(uint32_t) + sizeof(uint16_t) };
    for (int generation = 0; generation < GC_GENERATIONS; generation++) {
        cursor_skip(payload, generation == COR_PRF_GC_PINNED_OBJECT_HEAP ? BEFORE_PINNED : 0);
        entry->sizes[generation] = cursor_u64(payload);
        entry->promoted += cursor_u64(payload);
    }
    event_queue_put(encode_end, entry, sizeof(*entry));
    entry->time = 0;
}

static void take_event(struct runtime_event event)
{
    if (event.id == EVENT_GC_START) {
        note_start(&event.payload);
        return;
    }
    struct per_thread *thread = event.id == EVENT_GC_TRIGGERED || event.id == EVENT_GC_END ||
                                        event.id == EVENT_GC_HEAP_STATS
                                    ? per_thread_get()
                                    : NULL;
    if (!thread)
        return;
    struct collection_end *ended = thread_part(thread, PART_COLLECTION);
    if (event.id == EVENT_GC_TRIGGERED) {
        trigger_stack = own_stack_capture(thread)->key;
        trigger_thread = thread->tid;
    } else if (event.id == EVENT_GC_END) {
        *ended = (struct collection_end){.time = now_ns(), .number = cursor_u32(&event.payload)};
    } else if (ended->time) {
        note_sizes(&event.payload, ended);
    }
}

static void write_batches(client_set set)
{
    clients_write_batch(set, RECORD_COLLECTIONS_STARTED, &starts);
    clients_write_batch(set, RECORD_COLLECTIONS_ENDED, &ends);
    clients_write_batch(set, RECORD_SUSPENSIONS, &suspensions);
}

static const char *start(struct client *client, struct span value)
{
    (void)value;
    write_batches(running);
    if (!running) {
        memset(&unfinished, 0, sizeof(unfinished));
        per_thread_reset(PART_COLLECTION, sizeof(struct collection_end));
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
    .setting = "gc",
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
