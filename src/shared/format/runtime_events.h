/* What the runtime's events mean, where the agent and the trace importer must agree. */
#ifndef CORSCOPE_SHARED_FORMAT_RUNTIME_EVENTS_H
#define CORSCOPE_SHARED_FORMAT_RUNTIME_EVENTS_H

#include "shared/format/event_fields.h"
#include "shared/format/records.h"

/* Each fills in a part of the collection: from EVENT_GC_START, and from EVENT_GC_HEAP_STATS. */
void collection_read_start(struct recorded_collection *collection, struct cursor payload);
void collection_read_sizes(struct recorded_collection *collection, struct cursor payload);

struct allocation_sample {
    enum aggregate_kind kind;
    bool is_old; /* it starts in generation 2, as large and pinned objects do */
    uint64_t type;
    uint64_t address;
    uint64_t size;   /* zero in the ticks of an old runtime */
    uint64_t bytes;  /* all the allocation that the sample stands for */
    uint32_t detail; /* of its aggregate */
};

/* From EVENT_ALLOCATION_TICK or EVENT_ALLOCATION_SAMPLED. False if it stands for nothing. */
bool allocation_read(struct allocation_sample *sample, uint32_t id, struct cursor payload,
                     uint8_t pointer_size);

/*
 * The steps that a thread is taking to get code ready: compiling, preparing ReadyToRun code, and
 * loading assemblies and types. They nest, and a step's own time leaves out the steps inside it.
 */
enum { MAX_LOAD_STEPS = 200 };

struct load_steps {
    size_t count;
    struct load_step {
        enum aggregate_kind kind;
        uint32_t tier;
        uint64_t id;
        uint64_t start;
        uint64_t nested;
        uint64_t nested_compiling;
    } open[MAX_LOAD_STEPS]; /* innermost last */
};

void load_steps_begin(struct load_steps *steps, enum aggregate_kind kind, uint64_t id,
                      uint64_t time);

/* The innermost open step of that kind and id, or NULL. An id of zero stands for any. */
struct load_step *load_steps_find(struct load_steps *steps, enum aggregate_kind kind, uint64_t id);

/* A compilation's own time includes the loading that it caused, which is also given apart. */
struct load_times {
    uint64_t own;
    uint64_t loading;
};

/* Ends the step, and any inside it that failed without saying so. */
struct load_times load_steps_end(struct load_steps *steps, struct load_step *step, uint64_t time);

#endif
