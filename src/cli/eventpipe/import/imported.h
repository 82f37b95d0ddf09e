/* The state of one process during an import, and the helpers that the importer's files share. */
#ifndef CORSCOPE_CLI_EVENTPIPE_IMPORT_IMPORTED_H
#define CORSCOPE_CLI_EVENTPIPE_IMPORT_IMPORTED_H

#include "cli/eventpipe/activities.h"
#include "cli/eventpipe/code_names.h"
#include "cli/recording/recording.h"
#include "shared/format/runtime_events.h"
#include "shared/format/runtime_facts.h"

enum { MAX_NESTED_EXCEPTIONS = 8 };

/* Each array is a stack, innermost last. */
struct imported_thread {
    uint32_t id;
    uint64_t last_event;
    uint64_t round; /* the sampler's round in which it was last sampled */

    struct recorded_suspension suspension; /* the suspension that this thread has requested */
    /* The index plus one of a GC that still awaits its heap sizes. */
    size_t ended_collection;

    struct recorded_aggregate wait; /* the current wait, with its start time; kind zero if none */
    const struct event_stack *wait_stack;
    uint64_t last_wait_event;

    struct exception_in_flight {
        struct recorded_aggregate aggregate;
        const struct event_stack *stack;
    } * thrown;
    struct running_block {
        struct recorded_aggregate aggregate;
        size_t thrown_before;
        bool is_in_doubt; /* a filter that may have ended without an event */
    } * blocks;

    struct load_steps *steps; /* NULL until its first step */
};

struct import_shared {
    const struct time_filter *times;
    uint64_t start_time;
    struct code_names code_names;
    struct payload payload;
};

struct string_id {
    char *key;
    uint32_t value;
};

struct imported {
    struct import_shared *shared;
    struct recorded_process process;
    size_t place; /* its index in the recording plus one, if the agent recorded it too */
    unsigned wanted;
    unsigned found;

    struct idmap threads;
    struct string_id *names;
    struct idmap aggregates;
    struct idmap event_names;
    struct idmap slowest;
    struct idmap message_counts;
    struct idmap precompiled; /* the ids of the methods that have been counted */

    struct string_id *code;
    struct idmap unnamed_code; /* by address */
    struct idmap modules;
    struct idmap children;
    struct idmap stack_nodes;
    uint64_t unloads_seen;

    uint64_t round;
    uint64_t round_start;
    uint64_t round_length;
    struct recorded_suspension suspension;
    uint64_t last_restart;
    uint32_t trigger_thread;
    uint32_t trigger_node;
    bool has_random_samples;
    uint64_t filters_in_doubt;

    /*
     * From managed thread id to OS thread id: for threads that started during the trace, and for
     * those in the rundown.
     */
    struct idmap started_threads;
    struct idmap listed_threads;
    struct idmap owner_numbers;
    uint64_t *owners; /* until waits_finish(), a wait's `peer` is an index into this, plus one */
};

/* One event, as the import functions receive it. Its payload is decoded, unless it is a sample. */
struct import_context {
    struct imported *into;
    struct imported_thread *thread;
    const struct trace_event *event;
    struct payload *payload;
};

/* These are in imported.c. */
struct imported_thread *imported_thread(struct imported *into, uint32_t tid, const char *name);
uint32_t imported_name(struct imported *into, const char *name);
uint32_t imported_own_name(struct imported *into, char *name); /* also frees `name` */
uint32_t imported_type_name(const struct import_context *context, const char *field);

/*
 * Adds the aggregate to an earlier one with the same kind, thread, stack, names and time slice.
 * `detail`, or `size_class` in the second form, must be equal too.
 */
void imported_add(struct imported *into, struct recorded_aggregate aggregate);
void imported_add_in_class(struct imported *into, struct recorded_aggregate aggregate,
                           uint32_t size_class);
bool imported_keeps(const struct imported *into, uint64_t time);

/* Returns an aggregate with a count of one, and the event's time and thread. */
struct recorded_aggregate aggregate_of(const struct import_context *context,
                                       enum aggregate_kind kind);
void imported_free(struct imported *into);

/* These are in stacks.c. */
uint32_t imported_node(const struct import_context *context);
uint32_t imported_assembly_name(struct imported *into, uint64_t module);
void import_module(const struct import_context *context);
struct span imported_frame(const struct imported *into, uint32_t node);
bool stacks_finish(struct imported *into); /* true if some frame stays unknown */

/* Each of these takes a runtime event, and returns whether it gave the view any data. */
bool import_collections(const struct import_context *context);
bool import_allocations(const struct import_context *context);
bool import_waits(const struct import_context *context);
bool import_exceptions(const struct import_context *context);
bool import_loading(const struct import_context *context);

void import_managed_thread(const struct import_context *context);
void import_thread_sample(const struct import_context *context);
void import_cpu_sample(const struct import_context *context);
void import_event_count(const struct import_context *context);
void import_activity(struct imported *into, struct activity activity);

void allocations_finish(struct imported *into);
void exceptions_finish(struct imported *into); /* call it after stacks_finish() */
void waits_finish(struct imported *into);      /* call it after stacks_finish() */

#endif
