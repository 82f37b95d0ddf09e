/*
 * One snapshot of a running process's heap. It comes by events: the callbacks would need the main
 * profiler slot, and turn background GC off.
 */
#include "agent/collectors/collector.h"
#include "agent/memory/heap_walk.h"
#include "agent/memory/statics.h"

enum { ROOTS = 16, DEPENDENT_HANDLES = 17, OBJECTS = 18, STATICS = 38 };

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

static const char *start(struct span value)
{
    (void)value;
    return clr_version < MEMORY_INFO_VERSION
               ? "There is no snapshot of the heap: it needs .NET 8 or later."
               : NULL;
}

static uint64_t take_snapshot(void)
{
    heap_walk_take(NULL, true);
    return COLLECTOR_DONE;
}

const struct collector heap_collector = {
    .setting = "heap",
    .events = {.low = COR_PRF_MONITOR_SUSPENDS, .keywords = KEYWORD_GC | KEYWORD_HEAP_DUMP},
    .start = start,
    .take_event = take_event,
    .poll = take_snapshot,
    .release = heap_walk_release,
};
