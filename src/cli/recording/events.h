/* What the event collectors recorded in one process. An id of zero means none. */
#ifndef CORSCOPE_CLI_RECORDING_EVENTS_H
#define CORSCOPE_CLI_RECORDING_EVENTS_H

#include "shared/format/chunk.h"
#include "shared/format/collector_descriptor.h"
#include "shared/format/records.h"

struct recorded_collector {
    char *name;
    uint64_t value;
    bool attached;
};

/* An activity's `detail` when its Stop events could not be matched, so only the sum is right. */
enum { ACTIVITY_OVERLAPPED = INT32_MAX };

static inline uint64_t collection_heap_size(const struct recorded_collection *collection)
{
    uint64_t size = 0;
    for (int generation = 0; generation < GC_GENERATIONS; generation++)
        size += collection->sizes[generation];
    return size;
}

/* These hold for objects and for native blocks. A death cancels an earlier survival. */
static inline bool aggregate_is_earlier_survival(uint32_t kind)
{
    return kind == AGGREGATE_EARLIER_SURVIVAL || kind == AGGREGATE_EARLIER_NATIVE_SURVIVAL;
}

static inline bool aggregate_is_survival(uint32_t kind)
{
    return kind == AGGREGATE_SURVIVAL || kind == AGGREGATE_NATIVE_SURVIVAL ||
           aggregate_is_earlier_survival(kind);
}

static inline bool aggregate_is_death(uint32_t kind)
{
    return kind == AGGREGATE_DEATH || kind == AGGREGATE_NATIVE_DEATH;
}

struct recorded_events {
    struct recorded_collector *collectors;
    char **names;
    struct recorded_aggregate *aggregates;
    struct recorded_collection *collections;
    struct recorded_suspension *suspensions;
    struct recorded_callback *callbacks;
    struct recorded_lock_owner *lock_owners;
    struct recorded_request_count *request_counts;
    struct recorded_request_sample *request_samples;
    struct recorded_request *kept_requests;
    struct recorded_outgoing_calls *outgoing_calls;
    struct recorded_memory_size *memory_sizes;
    struct recorded_memory_range *memory_ranges;
    struct recorded_memory_facts *memory_facts;
    uint64_t lost;
};

/* NULL if the collector did not run. */
const struct recorded_collector *events_collector(const struct recorded_events *events,
                                                  const char *name);

/* For a live recording, which would otherwise grow for ever. */
void events_forget_requests_before(struct recorded_events *events, uint64_t time);

static inline const char *events_name(const struct recorded_events *events, uint64_t id)
{
    return id ? events->names[id - 1] : "";
}

#endif
