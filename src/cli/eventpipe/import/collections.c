#include "cli/eventpipe/import/imported.h"

#include "cli/support/memory.h"

#include <corscope/clr.h>

/*
 * Returns the GC's index plus one, or zero. We search backwards: a background GC can end after many
 * others have begun, but never after a second background GC.
 */
static size_t find_collection(const struct recorded_collection *all, uint64_t number)
{
    size_t place = arrlenu(all);
    while (place && all[place - 1].number > number)
        place--;
    return place && all[place - 1].number == number ? place : 0;
}

static void take_start(const struct import_context *context)
{
    struct recorded_collection collection = {
        .thread = context->into->trigger_thread,
        .node = context->into->trigger_node,
        .start = context->event->time,
    };
    collection_read_start(&collection, cursor_over(context->event->payload));
    arrput(context->into->process.events.collections, collection);
}

static void take_sizes(const struct import_context *context, struct recorded_collection *collection)
{
    collection_read_sizes(collection, cursor_over(context->event->payload));
    collection->end = context->event->time;
}

static uint32_t suspend_reason(uint64_t in_event)
{
    static const COR_PRF_SUSPEND_REASON reasons[] = {
        COR_PRF_SUSPEND_OTHER,
        COR_PRF_SUSPEND_FOR_GC,
        COR_PRF_SUSPEND_FOR_APPDOMAIN_SHUTDOWN,
        COR_PRF_SUSPEND_FOR_REJIT,
        COR_PRF_SUSPEND_FOR_SHUTDOWN,
        COR_PRF_SUSPEND_FOR_INPROC_DEBUGGER,
        COR_PRF_SUSPEND_FOR_GC_PREP,
        COR_PRF_SUSPEND_FOR_INPROC_DEBUGGER,
        COR_PRF_SUSPEND_FOR_PROFILER,
    };
    return in_event < COUNT_OF(reasons) ? reasons[in_event] : COR_PRF_SUSPEND_OTHER;
}

/*
 * The suspend event precedes taking the suspension lock, so the thread may first wait for another
 * thread's suspension to end. We do not count that wait.
 */
static void take_stop(const struct import_context *context)
{
    struct imported *into = context->into;
    struct recorded_suspension *asked = &context->thread->suspension;
    into->suspension = *asked;
    if (asked->start && asked->start < into->last_restart)
        into->suspension.start = into->last_restart;
    into->suspension.to_stop = context->event->time - into->suspension.start;
    asked->start = 0;
}

static void take_restart(const struct import_context *context)
{
    struct imported *into = context->into;
    struct recorded_suspension *suspension = &into->suspension;
    /*
     * The sampler suspends the runtime a thousand times a second. Those pauses are not the
     * application's.
     */
    bool is_the_samplers = suspension->reason == COR_PRF_SUSPEND_OTHER && into->round;
    suspension->duration = context->event->time - suspension->start;
    if (suspension->start && !is_the_samplers)
        arrput(into->process.events.suspensions, *suspension);
    suspension->start = 0;
    into->last_restart = context->event->time;
}

bool import_collections(const struct import_context *context)
{
    struct imported *into = context->into;
    struct imported_thread *thread = context->thread;
    struct recorded_collection *collections = into->process.events.collections;
    switch (context->event->type->id) {
    case EVENT_GC_TRIGGERED:
        into->trigger_thread = thread->id;
        into->trigger_node = imported_node(context);
        return false;
    case EVENT_GC_START:
        take_start(context);
        return true;
    case EVENT_GC_END:
        thread->ended_collection =
            find_collection(collections, payload_integer(context->payload, "Count"));
        return false;
    case EVENT_GC_HEAP_STATS:
        if (thread->ended_collection)
            take_sizes(context, &collections[thread->ended_collection - 1]);
        thread->ended_collection = 0;
        return false;
    case EVENT_SUSPEND_BEGIN:
        thread->suspension.start = context->event->time;
        thread->suspension.reason = suspend_reason(payload_integer(context->payload, "Reason"));
        return false;
    case EVENT_SUSPEND_END:
        take_stop(context);
        return false;
    case EVENT_RESTART_BEGIN:
        take_restart(context);
        return false;
    default:
        return false;
    }
}
