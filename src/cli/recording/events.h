/* What the collectors of events recorded of a process. An id of zero stands for none. */
#ifndef CORSCOPE_CLI_RECORDING_EVENTS_H
#define CORSCOPE_CLI_RECORDING_EVENTS_H

#include "shared/format/callbacks.h"
#include "shared/format/chunk.h"

struct recorded_collector {
    char *name;
    uint64_t value;
    bool attached;
};

/* The `detail` of activities whose Stops could not be told apart, so that only their sum is right.
 */
enum { ACTIVITY_OVERLAPPED = INT32_MAX };

/* docs/recording-format.md says what each kind puts in these. */
struct recorded_aggregate {
    uint32_t kind;
    uint32_t thread;
    uint32_t peer;
    uint32_t node;
    uint32_t subject;
    uint32_t other;
    uint32_t detail;
    uint64_t time;
    uint64_t count;
    uint64_t duration;
    uint64_t longest;
};

struct recorded_collection {
    uint32_t number;
    uint32_t generation;
    uint32_t reason;
    uint32_t kind;
    uint32_t thread; /* these two are of what triggered it */
    uint32_t node;
    uint64_t start;
    uint64_t end; /* zero if it had not ended, and then the sizes are not known */
    uint64_t promoted;
    uint64_t sizes[GC_GENERATIONS];
};

static inline uint64_t collection_heap_size(const struct recorded_collection *collection)
{
    uint64_t size = 0;
    for (int generation = 0; generation < GC_GENERATIONS; generation++)
        size += collection->sizes[generation];
    return size;
}

struct recorded_suspension {
    uint64_t start;
    uint64_t to_stop; /* until the last thread had stopped */
    uint64_t duration;
    uint32_t reason;
};

struct recorded_callback {
    uint64_t time;
    uint32_t slot;
    uint32_t thread;
    uint64_t arguments[MAX_CALLBACK_ARGUMENTS];
};

struct recorded_lock_owner {
    uint32_t waiter;
    uint32_t owner;
    uint32_t kind;
};

struct recorded_events {
    struct recorded_collector *collectors;
    char **names;
    struct recorded_aggregate *aggregates;
    struct recorded_collection *collections;
    struct recorded_suspension *suspensions;
    struct recorded_callback *callbacks;
    struct recorded_lock_owner *lock_owners;
    uint64_t lost;
    uint64_t last_aggregate_time_us;
    uint64_t last_callback_time;
};

struct recorded_process;

/* Leaves other kinds alone. A malformed record fails its cursor. */
void events_apply(struct recorded_process *process, uint64_t kind, struct cursor *c);
void events_free(struct recorded_events *events);

static inline bool record_is_of_events(uint64_t kind)
{
    return kind >= RECORD_COLLECTOR && kind <= RECORD_LOCK_OWNER;
}

/* NULL if it did not run. */
const struct recorded_collector *events_collector(const struct recorded_events *events,
                                                  const char *name);

static inline const char *events_name(const struct recorded_events *events, uint64_t id)
{
    return id ? events->names[id - 1] : "";
}

#endif
