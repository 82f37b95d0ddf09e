/* Which of the objects that `alloc` sees stay alive. If it sees all, a snapshot ends the recording.
 */
#include "agent/collectors/collector.h"
#include "agent/collectors/memory/alloc_sites.h"
#include "agent/collectors/memory/exact_live_objects.h"
#include "agent/collectors/memory/forced_gc.h"
#include "agent/collectors/memory/heap_walk.h"
#include "agent/collectors/memory/sampled_live_objects.h"
#include "agent/core/callback_guard.h"
#include "agent/events/events.h"
#include "shared/base/clock.h"
#include "shared/format/settings.h"

static atomic_bool is_exact;
static ICorProfilerCallbackVtbl next;

#define IF_EXACT(...) IN_SESSION_IF(is_exact, __VA_ARGS__)

static void begin_collection(uint32_t generation)
{
    exact_live_objects_collection_started(generation);
    if (generation == COR_PRF_GC_GEN_2)
        heap_walk_open();
}

static HRESULT collection_started(ICorProfilerCallback *self, int32_t count, const BOOL *collected,
                                  COR_PRF_GC_REASON reason)
{
    IF_EXACT(begin_collection(oldest_generation(count, collected)));
    return next.GarbageCollectionStarted(self, count, collected, reason);
}

static HRESULT young_counted(ICorProfilerCallback *self, uint32_t count, const ClassID *types,
                             const uint32_t *objects)
{
    IF_EXACT(for (uint32_t i = 0; i < count; i++) exact_live_objects_expect_young(objects[i]));
    return next.ObjectsAllocatedByClass(self, count, types, objects);
}

static HRESULT moved(ICorProfilerCallback *self, uint32_t count, const ObjectID *from,
                     const ObjectID *to, const size_t *sizes)
{
    IF_EXACT(exact_live_objects_keep(count, from, to, sizes));
    return next.MovedReferences2(self, count, from, to, sizes);
}

static HRESULT stayed(ICorProfilerCallback *self, uint32_t count, const ObjectID *starts,
                      const size_t *sizes)
{
    IF_EXACT(exact_live_objects_keep(count, starts, NULL, sizes));
    return next.SurvivingReferences2(self, count, starts, sizes);
}

static HRESULT collection_finished(ICorProfilerCallback *self)
{
    IF_EXACT(exact_live_objects_collection_finished(); heap_walk_close());
    return next.GarbageCollectionFinished(self);
}

static void add_callbacks(ICorProfilerCallbackVtbl *vtbl)
{
    next = *vtbl;
    vtbl->GarbageCollectionStarted = collection_started;
    vtbl->ObjectsAllocatedByClass = young_counted;
    vtbl->MovedReferences2 = moved;
    vtbl->SurvivingReferences2 = stayed;
    vtbl->GarbageCollectionFinished = collection_finished;
}

static struct event_mask events_for(const struct client *client, struct span value)
{
    (void)client;
    if (settings_number(value) == LIVE_EXACT)
        return (struct event_mask){.low = COR_PRF_MONITOR_GC | COR_PRF_MONITOR_SUSPENDS};
    return (struct event_mask){.keywords = KEYWORD_GC};
}

static enum live_method method_of(const struct client *client)
{
    return (enum live_method)settings_number(settings_find(client->settings, "live"));
}

static const char *start(struct client *client, struct span value)
{
    bool wants_exact = settings_number(value) == LIVE_EXACT;
    if (clr_version < MEMORY_INFO_VERSION)
        return "--live is off: it needs .NET 8 or later.";
    if (!(wants_exact ? exact_live_objects_start(client) : sampled_live_objects_start(client)))
        return "--live is off: the process is out of memory.";
    is_exact = wants_exact;
    return NULL;
}

static void flush(struct client *client)
{
    (void)client;
    sampled_live_objects_sweep();
}

static void finish(struct client *client)
{
    if (is_exact) {
        heap_walk_take(client, sites_write, false, false);
        if (exact_live_objects_have_failed())
            client_note(client,
                        "The process ran out of memory, after which no object was followed: the "
                        "live view ends there.");
        return;
    }
    uint64_t start = now_ns();
    if (method_of(client) == LIVE_COLLECTING && forced_gc_run(NULL))
        sampled_live_objects_note_collection(start, true);
    else if (method_of(client) == LIVE_COLLECTING)
        client_note(client,
                    "The runtime did not carry out the last collection, so dead objects may count "
                    "as alive.");
    events_drain(false);
    sampled_live_objects_finish(client);
}

static void stop(struct client *client)
{
    is_exact = false;
    sampled_live_objects_stop(client);
}

static void release(struct client *client)
{
    sampled_live_objects_release();
    if (method_of(client) == LIVE_EXACT) {
        exact_live_objects_release();
        heap_walk_release();
    }
}

static void hold(struct client *client, struct definition_table *definitions)
{
    (void)client;
    if (is_exact)
        sites_hold(definitions);
    else
        sampled_live_objects_hold(definitions);
}

static void begin_part(struct client *client, uint64_t time)
{
    sampled_live_objects_repeat(client, time);
}

const struct collector live_collector = {
    .uses_events = true,
    .events_for = events_for,
    .add_callbacks = add_callbacks,
    .take_event = sampled_live_objects_take_event,
    .start = start,
    .flush = flush,
    .finish = finish,
    .stop = stop,
    .release = release,
    .hold = hold,
    .begin_part = begin_part,
};
