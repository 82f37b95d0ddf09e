/* The figures at the head of `top`: collections, their pauses and the heap's size. */
#include "agent/collectors/collector.h"
#include "shared/base/clock.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { GENERATIONS = 3 };

static ICorProfilerCallbackVtbl next;
static client_set running;

/* The callbacks only add to these, so they are safe at any time and never wait. */
static atomic_uint_fast64_t collections[GENERATIONS];
static atomic_uint_fast64_t pause_start;
static atomic_uint_fast64_t paused;
static atomic_bool changed;

static HRESULT collection_started(ICorProfilerCallback *self, int32_t count, const BOOL *collected,
                                  COR_PRF_GC_REASON reason)
{
    collections[oldest_generation(count, collected)]++;
    return next.GarbageCollectionStarted(self, count, collected, reason);
}

static HRESULT suspension_started(ICorProfilerCallback *self, COR_PRF_SUSPEND_REASON reason)
{
    pause_start =
        reason == COR_PRF_SUSPEND_FOR_GC || reason == COR_PRF_SUSPEND_FOR_GC_PREP ? now_ns() : 0;
    return next.RuntimeSuspendStarted(self, reason);
}

static HRESULT suspension_ending(ICorProfilerCallback *self)
{
    uint64_t start = atomic_exchange(&pause_start, 0);
    if (start) {
        paused += now_ns() - start;
        changed = true;
    }
    return next.RuntimeResumeStarted(self);
}

static void add_callbacks(ICorProfilerCallbackVtbl *vtbl)
{
    next = *vtbl;
    vtbl->RuntimeSuspendStarted = suspension_started;
    vtbl->RuntimeResumeStarted = suspension_ending;
    vtbl->GarbageCollectionStarted = collection_started;
}

/* The runtime notes the generations' ranges at each collection, and only while it is watched. */
static uint64_t heap_size(void)
{
    uint32_t capacity = 0;
    uint32_t count = 0;
    if (FAILED(CLR(GetGenerationBounds, 0, &capacity, NULL)))
        return 0;
    capacity += 64;
    COR_PRF_GC_GENERATION_RANGE *ranges = calloc(capacity, sizeof(*ranges));
    uint64_t size = 0;
    if (ranges && SUCCEEDED(CLR(GetGenerationBounds, capacity, &count, ranges)) &&
        count <= capacity) {
        for (uint32_t i = 0; i < count; i++)
            size += ranges[i].range_length;
    }
    free(ranges);
    return size;
}

static void flush(struct client *client)
{
    if (!(running & client_bit(client)) || !atomic_exchange(&changed, false))
        return;
    struct heap_summary summary = {.paused = atomic_exchange(&paused, 0), .bytes = heap_size()};
    for (int generation = 0; generation < GENERATIONS; generation++)
        summary.collections[generation] = atomic_exchange(&collections[generation], 0);
    FOR_EACH_CLIENT (each, running)
        record_write_fields(&each->out, RECORD_HEAP_SUMMARY, &summary);
}

static const char *start(struct client *client, struct span value)
{
    (void)value;
    if (!running) {
        for (int generation = 0; generation < GENERATIONS; generation++)
            collections[generation] = 0;
        pause_start = 0;
        paused = 0;
        changed = false;
    }
    running |= client_bit(client);
    return NULL;
}

static void finish(struct client *client)
{
    flush(client);
    running &= ~client_bit(client);
}

const struct collector heap_summary_collector = {
    .events = {.low = COR_PRF_MONITOR_SUSPENDS, .high = COR_PRF_HIGH_BASIC_GC},
    .add_callbacks = add_callbacks,
    .start = start,
    .flush = flush,
    .finish = finish,
};
