/* Which of the objects that `alloc` sees stay alive. If it sees all, a snapshot ends the recording.
 */
#include "agent/collectors/live.h"

#include "agent/collectors/collector.h"
#include "agent/collectors/memory/alloc_sites.h"
#include "agent/collectors/memory/exact_live_objects.h"
#include "agent/collectors/memory/forced_gc.h"
#include "agent/collectors/memory/heap_walk.h"
#include "agent/collectors/memory/sampled_live_objects.h"
#include "agent/core/channel.h"
#include "agent/events/events.h"
#include "agent/session/session.h"
#include "agent/symbols/stacks.h"
#include "shared/base/clock.h"
#include "shared/format/settings.h"

static _Atomic enum live_method method;
static ICorProfilerCallbackVtbl inner;

#define IF_EXACT(...) IN_SESSION_IF(method == LIVE_EXACT, __VA_ARGS__)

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
    return inner.GarbageCollectionStarted(self, count, collected, reason);
}

static HRESULT young_counted(ICorProfilerCallback *self, uint32_t count, const ClassID *types,
                             const uint32_t *objects)
{
    (void)self, (void)types;
    IF_EXACT(for (uint32_t i = 0; i < count; i++) exact_live_objects_expect_young(objects[i]));
    return S_OK;
}

static HRESULT moved(ICorProfilerCallback *self, uint32_t count, const ObjectID *from,
                     const ObjectID *to, const size_t *sizes)
{
    (void)self;
    IF_EXACT(exact_live_objects_keep(count, from, to, sizes));
    return S_OK;
}

static HRESULT stayed(ICorProfilerCallback *self, uint32_t count, const ObjectID *starts,
                      const size_t *sizes)
{
    return moved(self, count, starts, NULL, sizes);
}

static HRESULT collection_finished(ICorProfilerCallback *self)
{
    IF_EXACT(exact_live_objects_collection_finished(); heap_walk_close());
    return inner.GarbageCollectionFinished(self);
}

void live_wrap(ICorProfilerCallbackVtbl *vtbl)
{
    inner = *vtbl;
    vtbl->GarbageCollectionStarted = collection_started;
    vtbl->ObjectsAllocatedByClass = young_counted;
    vtbl->MovedReferences2 = moved;
    vtbl->SurvivingReferences2 = stayed;
    vtbl->GarbageCollectionFinished = collection_finished;
}

static struct event_mask events_for(struct span value)
{
    if (settings_number(value) == LIVE_EXACT)
        return (struct event_mask){.low = COR_PRF_MONITOR_GC | COR_PRF_MONITOR_SUSPENDS};
    return (struct event_mask){.keywords = KEYWORD_GC};
}

static const char *start(struct span value)
{
    enum live_method wanted = (enum live_method)settings_number(value);
    if (clr_version < MEMORY_INFO_VERSION)
        return "--live is off: it needs .NET 8 or later.";
    if (!(wanted == LIVE_EXACT ? exact_live_objects_start() : sampled_live_objects_start()))
        return "--live is off: the process is out of memory.";
    method = wanted;
    return NULL;
}

static void flush(void)
{
    sampled_live_objects_sweep(false);
    stacks_flush();
    aggregates_flush();
}

static void finish(void)
{
    if (method == LIVE_EXACT) {
        heap_walk_take(sites_write, false);
        if (exact_live_objects_have_failed())
            channel_note("The process ran out of memory, after which no object was followed: the "
                         "live view ends there.");
        return;
    }
    uint64_t start = now_ns();
    if (method == LIVE_COLLECTING && forced_gc_run(NULL))
        sampled_live_objects_note_collection(start, true);
    else if (method == LIVE_COLLECTING)
        channel_note("The runtime did not carry out the last collection, so dead objects may count "
                     "as alive.");
    events_drain(false);
    sampled_live_objects_sweep(true);
}

static void stop(void)
{
    method = 0;
    sampled_live_objects_stop();
}

static void release(void)
{
    sampled_live_objects_release();
    exact_live_objects_release();
    heap_walk_release();
}

const struct collector live_collector = {
    .setting = "live",
    .uses_events = true,
    .events_for = events_for,
    .start = start,
    .take_event = sampled_live_objects_take_event,
    .stop = stop,
    .finish = finish,
    .flush = flush,
    .release = release,
    .begin_part = sampled_live_objects_repeat,
    .hold = sampled_live_objects_hold,
};
