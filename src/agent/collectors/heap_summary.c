/* The figures at the head of `top`: collections, their pauses and the heap's size. */
#include "agent/collectors/heap_summary.h"

#include "agent/collectors/collector.h"
#include "agent/core/channel.h"
#include "shared/base/clock.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { GENERATIONS = 3 };

static atomic_uint_fast64_t collections[GENERATIONS];
static atomic_uint_fast64_t pause_start;
static atomic_uint_fast64_t paused;
static atomic_bool changed;

static HRESULT collection_started(ICorProfilerCallback *self, int32_t count, const BOOL *collected,
                                  COR_PRF_GC_REASON reason)
{
    (void)self, (void)reason;
    collections[oldest_generation(count, collected)]++;
    return S_OK;
}

void heap_summary_suspension_started(COR_PRF_SUSPEND_REASON reason)
{
    pause_start =
        reason == COR_PRF_SUSPEND_FOR_GC || reason == COR_PRF_SUSPEND_FOR_GC_PREP ? now_ns() : 0;
}

void heap_summary_suspension_ending(void)
{
    uint64_t start = atomic_exchange(&pause_start, 0);
    if (start) {
        paused += now_ns() - start;
        changed = true;
    }
}

void heap_summary_add_callbacks(ICorProfilerCallbackVtbl *vtbl)
{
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

static void flush(void)
{
    if (!atomic_exchange(&changed, false))
        return;
    size_t record = record_begin(&channel_out, RECORD_HEAP_SUMMARY);
    for (int generation = 0; generation < GENERATIONS; generation++)
        buffer_add_uleb(&channel_out, atomic_exchange(&collections[generation], 0));
    buffer_add_uleb(&channel_out, atomic_exchange(&paused, 0));
    buffer_add_uleb(&channel_out, heap_size());
    record_end(&channel_out, record);
}

static void reset(void)
{
    for (int generation = 0; generation < GENERATIONS; generation++)
        collections[generation] = 0;
    pause_start = 0;
    paused = 0;
    changed = false;
}

static const char *start(struct span value)
{
    (void)value;
    reset();
    return NULL;
}

const struct collector heap_summary_collector = {
    .setting = "heap-summary",
    .events = {.low = COR_PRF_MONITOR_SUSPENDS, .high = COR_PRF_HIGH_BASIC_GC},
    .start = start,
    .flush = flush,
    .release = reset,
};
