/*
 * One snapshot of a running process's heap, which needs neither the main profiler slot nor
 * background GC off.
 *
 * The runtime's heap-dump events serve for that, but only in a process without collectible
 * assemblies: they begin with every assembly's statics, and crash on those of one that has been
 * collected and not yet finalized. Any other process is walked by callbacks, which leave statics
 * out.
 */
#include "agent/collectors/collector.h"
#include "agent/collectors/memory/gc_flag.h"
#include "agent/collectors/memory/heap_callbacks.h"
#include "agent/collectors/memory/heap_stream.h"
#include "agent/collectors/memory/heap_walk.h"
#include "agent/collectors/memory/statics.h"
#include "agent/core/collectible_loads.h"
#include "shared/base/clock.h"

#define RETRY_NS (10 * NS_PER_MS)

static atomic_bool by_callbacks;
static client_set wanting_texts;

/* Snapshots are taken in turn. This client's still holds the walk's memory. */
static const struct client *owner;

static void take_root(const struct event_value *values)
{
    /* The events number these differently from the callbacks. */
    static const COR_PRF_GC_ROOT_KIND kinds[] = {COR_PRF_GC_ROOT_STACK, COR_PRF_GC_ROOT_FINALIZER,
                                                 COR_PRF_GC_ROOT_HANDLE};
    uint64_t kind = values[1].number;
    heap_walk_root(values[0].number, kind < COUNT_OF(kinds) ? kinds[kind] : COR_PRF_GC_ROOT_OTHER,
                   (uint32_t)values[2].number, values[3].number);
}

static void take_dependent(const struct event_value *values)
{
    heap_walk_dependent(values[0].number, values[1].number);
}

static void take_object(const struct event_value *values)
{
    heap_walk_object(&(struct heap_object){.address = values[0].number,
                                           .size = values[1].number,
                                           .type = values[2].number,
                                           .refers = values[3].number});
}

static void take_static(const struct event_value *values)
{
    statics_note(values[0].number, text_of_value(values[1]));
}

static void take_elements(struct runtime_event event, const char *names,
                          void (*take)(const struct event_value *values))
{
    struct event_elements elements;
    if (!heap_walk_wants_part() ||
        !event_elements_open(&elements, event.id, names, &event.payload, sizeof(void *)))
        return;
    for (struct event_value values[4]; event_elements_next(&elements, &event.payload, values);)
        take(values);
}

static void take_start(struct runtime_event event)
{
    struct recorded_collection collection;
    collection_read_start(&collection, event.payload);
    if (collection.generation >= COR_PRF_GC_GEN_2 && collection.kind == GC_BLOCKING)
        heap_walk_open();
}

static void take_event(struct runtime_event event)
{
    if (event.id == EVENT_GC_START)
        take_start(event);
    /* A collection's history is the last event before its walk. */
    else if (event.id == EVENT_GC_HISTORY && by_callbacks && heap_walk_is_open())
        gc_flag_set();
    else if (event.id == EVENT_GC_END)
        heap_walk_close();
    else if (event.id == EVENT_HEAP_STATICS)
        take_elements(event, "ObjectID FieldName", take_static);
    else if (event.id == EVENT_HEAP_ROOTS)
        take_elements(event, "RootedNodeAddress GCRootKind GCRootFlag GCRootID", take_root);
    else if (event.id == EVENT_HEAP_DEPENDENT_HANDLES)
        take_elements(event, "GCKeyNodeID GCValueNodeID", take_dependent);
    else if (event.id == EVENT_HEAP_OBJECTS)
        take_elements(event, "Address Size TypeID EdgeCount", take_object);
}

static const char *start(struct client *client, struct span value)
{
    wanting_texts &= ~client_bit(client);
    wanting_texts |= span_is(value, HEAP_WITH_TEXTS) ? client_bit(client) : 0;
    return clr_version < MEMORY_INFO_VERSION
               ? "There is no snapshot of the heap: it needs .NET 8 or later."
               : NULL;
}

static bool open_session(const struct client *client, uint64_t keywords)
{
    return event_pipe_open(client, &(struct event_selection){.keywords = keywords}, 1);
}

static bool prepare_events(const struct client *client)
{
    if (collectible_loads_seen())
        return false;
    if (open_session(client, KEYWORD_GC | KEYWORD_HEAP_DUMP) && collectible_loads_hold())
        return true;
    event_pipe_close(client_bit(client));
    return false;
}

static void prepare_callbacks(const struct client *client)
{
    if (!open_session(client, KEYWORD_GC))
        heap_stream_fail("the runtime would not start a session for its events. It may have 64 "
                         "already, or be stuck in an EventListener.");
    else if (!gc_flag_find())
        heap_stream_fail("this process has collectible assemblies, and its version of .NET has no "
                         "way of walking the heap that is known to be safe then.");
    else if (gc_flag_is_taken())
        heap_stream_fail("this process has collectible assemblies, and another profiler watches "
                         "its heap, which leaves no safe way of walking it. Try again once that "
                         "has ended.");
    else
        by_callbacks = true;
}

static uint64_t take_snapshot(struct client *client)
{
    if (owner)
        return now_ns() + RETRY_NS;
    owner = client;
    if (!prepare_events(client))
        prepare_callbacks(client);
    heap_walk_take(client, NULL, true, wanting_texts & client_bit(client));
    by_callbacks = false;
    /* A collection that was given up on may be yet to come, so the keyword goes first. */
    event_pipe_close(client_bit(client));
    collectible_loads_release();
    return COLLECTOR_DONE;
}

static void release(struct client *client)
{
    if (owner != client)
        return;
    heap_walk_release();
    owner = NULL;
}

const struct collector heap_collector = {
    .events = {.low = COR_PRF_MONITOR_SUSPENDS, .high = COR_PRF_HIGH_MONITOR_EVENT_PIPE},
    .add_callbacks = heap_add_callbacks,
    .start = start,
    .take_event = take_event,
    .poll = take_snapshot,
    .release = release,
};
