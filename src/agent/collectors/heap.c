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

/* A collection's history is the last event before its walk. */
enum { ROOTS = 16, DEPENDENT_HANDLES = 17, OBJECTS = 18, STATICS = 38, HISTORY = 205 };

#define RETRY_NS (10 * NS_PER_MS)

static atomic_bool by_callbacks;

/* Snapshots are taken in turn. This client's still holds the walk's memory. */
static const struct client *owner;

static void take_root(struct cursor *c)
{
    /* The events number these differently from the callbacks. */
    static const COR_PRF_GC_ROOT_KIND kinds[] = {COR_PRF_GC_ROOT_STACK, COR_PRF_GC_ROOT_FINALIZER,
                                                 COR_PRF_GC_ROOT_HANDLE};
    ObjectID object = cursor_u64(c);
    uint8_t kind = cursor_u8(c);
    uint32_t flags = cursor_u32(c);
    heap_walk_root(object, kind < COUNT_OF(kinds) ? kinds[kind] : COR_PRF_GC_ROOT_OTHER, flags,
                   cursor_u64(c));
}

static void take_dependent(struct cursor *c)
{
    ObjectID key = cursor_u64(c);
    heap_walk_dependent(key, cursor_u64(c));
    cursor_skip(c, sizeof(uintptr_t));
}

static void take_object(struct cursor *c)
{
    uint64_t words[4];
    struct span bytes = cursor_bytes(c, sizeof(words));
    if (!bytes.data)
        return;
    memcpy(words, bytes.data, sizeof(words));
    heap_walk_object(&(struct heap_object){
        .address = words[0], .size = words[1], .type = words[2], .refers = words[3]});
}

static void take_statics(struct cursor *c)
{
    uint32_t count = cursor_u32(c);
    cursor_skip(c, sizeof(AppDomainID) + sizeof(uint16_t));
    for (uint32_t i = 0; i < count && cursor_more(c); i++) {
        cursor_skip(c, sizeof(uint64_t));
        ObjectID object = cursor_u64(c);
        cursor_skip(c, sizeof(uint64_t) + sizeof(uint32_t));
        statics_note(object, event_take_text(c));
    }
}

static void take_start(struct cursor *c)
{
    cursor_skip(c, sizeof(uint32_t));
    uint32_t generation = cursor_u32(c);
    cursor_skip(c, sizeof(uint32_t));
    if (generation >= COR_PRF_GC_GEN_2 && cursor_u32(c) == GC_BLOCKING)
        heap_walk_open();
}

static void take_event(struct runtime_event event)
{
    struct cursor *c = &event.payload;
    if (event.id == EVENT_GC_START)
        take_start(c);
    if (event.id == HISTORY && by_callbacks && heap_walk_is_open())
        gc_flag_set();
    if (event.id == EVENT_GC_END)
        heap_walk_close();
    if (event.id == STATICS && heap_walk_wants_part())
        take_statics(c);
    if (event.id < ROOTS || event.id > OBJECTS || !heap_walk_wants_part())
        return;
    cursor_skip(c, sizeof(uint32_t));
    uint32_t count = cursor_u32(c);
    cursor_skip(c, sizeof(uint16_t));
    for (uint32_t i = 0; i < count && cursor_more(c); i++)
        (event.id == OBJECTS ? take_object : event.id == ROOTS ? take_root : take_dependent)(c);
}

static const char *start(struct client *client, struct span value)
{
    (void)client, (void)value;
    return clr_version < MEMORY_INFO_VERSION
               ? "There is no snapshot of the heap: it needs .NET 8 or later."
               : NULL;
}

static bool prepare_events(const struct client *client)
{
    if (collectible_loads_seen())
        return false;
    if (event_pipe_open(client, KEYWORD_GC | KEYWORD_HEAP_DUMP, false) && collectible_loads_hold())
        return true;
    event_pipe_close(client_bit(client));
    return false;
}

static void prepare_callbacks(const struct client *client)
{
    if (!event_pipe_open(client, KEYWORD_GC, false))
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
    heap_walk_take(client, NULL, true);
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
    .setting = "heap",
    .events = {.low = COR_PRF_MONITOR_SUSPENDS, .high = COR_PRF_HIGH_MONITOR_EVENT_PIPE},
    .add_callbacks = heap_add_callbacks,
    .start = start,
    .take_event = take_event,
    .poll = take_snapshot,
    .release = release,
};
