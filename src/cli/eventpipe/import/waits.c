/*
 * Imports lock contention and waits. They can nest: a contended lock waits on a handle, and
 * Monitor.Wait contends for its lock. We count only the outer wait.
 */
#include "cli/eventpipe/import/imported.h"

#include "cli/support/memory.h"

/*
 * An interrupted wait raises no end event, so a later wait is not always nested in it. We compare
 * their stacks to find out.
 */
static bool is_within(const struct event_stack *inner, const struct event_stack *outer)
{
    enum { FRAMES_TO_RAISE_AN_EVENT = 4 };
    if (!inner || !outer || inner->is_cut || outer->depth <= FRAMES_TO_RAISE_AN_EVENT)
        return true;
    size_t callers = outer->depth - FRAMES_TO_RAISE_AN_EVENT;
    return inner->depth >= callers &&
           memcmp(inner->addresses + inner->depth - callers,
                  outer->addresses + FRAMES_TO_RAISE_AN_EVENT, callers * sizeof(uint64_t)) == 0;
}

void import_managed_thread(const struct import_context *context)
{
    struct imported *into = context->into;
    uint32_t managed_id = (uint32_t)payload_integer(context->payload, "ManagedThreadIndex");
    uint32_t tid = (uint32_t)payload_integer(context->payload, "OSThreadID");
    bool is_listed = context->event->type->provider->kind == PROVIDER_RUNDOWN;
    if (managed_id && tid)
        must(
            idmap_put(is_listed ? &into->listed_threads : &into->started_threads, managed_id, tid));
}

/*
 * From .NET 11, the event gives a lock's owner as a managed thread id, but the trace may reveal its
 * version only at the end. So we keep both the id and the OS thread that it would denote now.
 */
static uint32_t note_owner(struct imported *into, uint64_t id)
{
    if (!id || id > INT32_MAX)
        return 0;
    uint64_t owner = idmap_pair((uint32_t)idmap_get(&into->started_threads, id), (uint32_t)id);
    if (!idmap_get(&into->owner_numbers, owner)) {
        arrput(into->owners, owner);
        must(idmap_put(&into->owner_numbers, owner, arrlenu(into->owners)));
    }
    return (uint32_t)idmap_get(&into->owner_numbers, owner);
}

static uint32_t thread_of_owner(struct imported *into, uint64_t owner)
{
    uint32_t id = (uint32_t)owner;
    uint32_t tid = id;
    if (strtoul(into->process.runtime_version, NULL, 10) >= FIRST_WITH_MANAGED_MONITORS) {
        /* The rundown's mapping holds only if no thread took this id during the trace. */
        bool is_earlier = !idmap_get(&into->started_threads, id);
        tid = (uint32_t)(is_earlier ? idmap_get(&into->listed_threads, id) : owner >> 32);
    }
    return tid ? imported_thread(into, tid, NULL)->id : 0;
}

static void begin_wait(const struct import_context *context, enum aggregate_kind kind)
{
    struct imported_thread *thread = context->thread;
    if (thread->wait.kind && thread->wait.kind != kind &&
        is_within(context->event->stack, thread->wait_stack))
        return;
    thread->wait = aggregate_of(context, kind);
    thread->wait.node = imported_node(context);
    thread->wait.peer =
        note_owner(context->into, payload_integer(context->payload, "LockOwnerThreadID"));
    thread->wait_stack = context->event->stack;
}

static void end_wait(struct imported *into, struct imported_thread *thread, uint64_t time)
{
    thread->wait.amount = time > thread->wait.time ? time - thread->wait.time : 0;
    thread->wait.time = time;
    imported_add(into, thread->wait);
    thread->wait.kind = 0;
}

bool import_waits(const struct import_context *context)
{
    struct imported_thread *thread = context->thread;
    uint32_t id = context->event->type->id;
    enum aggregate_kind kind =
        id == EVENT_WAIT_START || id == EVENT_WAIT_STOP ? AGGREGATE_WAIT : AGGREGATE_CONTENTION;
    if (id == EVENT_EXCEPTION_THROWN && thread->wait.kind)
        end_wait(context->into, thread, context->event->time);
    if (id == EVENT_CONTENTION_START || id == EVENT_WAIT_START)
        begin_wait(context, kind);
    else if (id != EVENT_CONTENTION_STOP && id != EVENT_WAIT_STOP)
        return false;
    else if (thread->wait.kind == kind)
        end_wait(context->into, thread, context->event->time);
    thread->last_wait_event = context->event->time;
    return true;
}

static uint32_t pass_frames(const struct imported *into, uint32_t node, const char *prefix)
{
    while (span_starts_with(imported_frame(into, node), prefix))
        node = into->process.nodes[node - 1].parent;
    return node;
}

/* Skips the frames that raise the event, and those of the Lock inside .NET 11's Monitor. */
static uint32_t waiting_node(const struct imported *into, uint32_t node)
{
    node = pass_frames(into, node, "System.Diagnostics.Tracing.NativeRuntimeEventSource.");
    uint32_t caller = pass_frames(into, node, "System.Threading.Lock.");
    caller = pass_frames(into, caller, "System.Threading.Condition.");
    caller = pass_frames(into, caller, "System.Threading.ObjectHeader.");
    return span_starts_with(imported_frame(into, caller), "System.Threading.Monitor.") ? caller
                                                                                       : node;
}

void waits_finish(struct imported *into)
{
    /*
     * A wait that never ended, as in a deadlock, counts if the thread has raised no other event
     * since.
     */
    for (size_t i = 0; i < into->threads.capacity; i++) {
        struct imported_thread *thread =
            (struct imported_thread *)(uintptr_t)into->threads.slots[i].value;
        if (thread && thread->wait.kind && thread->last_wait_event == thread->last_event)
            end_wait(into, thread, into->process.last.time);
    }
    for (size_t i = 0; (into->wanted & TRACE_LOCKS) && i < arrlenu(into->process.events.aggregates);
         i++) {
        struct recorded_aggregate *aggregate = &into->process.events.aggregates[i];
        if (aggregate->kind != AGGREGATE_CONTENTION && aggregate->kind != AGGREGATE_WAIT)
            continue;
        aggregate->node = waiting_node(into, aggregate->node);
        if (aggregate->peer && aggregate->peer <= arrlenu(into->owners))
            aggregate->peer = thread_of_owner(into, into->owners[aggregate->peer - 1]);
    }
}
