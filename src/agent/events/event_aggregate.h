/*
 * Keeps exact counts and times of events that can happen a million times a second. We add up equal
 * events in a small table, and put a sum in the event queue only when it is evicted or flushed.
 */
#ifndef CORSCOPE_AGENT_EVENTS_EVENT_AGGREGATE_H
#define CORSCOPE_AGENT_EVENTS_EVENT_AGGREGATE_H

#include "agent/core/client.h"
#include "agent/events/event_labels.h"
#include "agent/events/event_queue.h"
#include "shared/format/format.h"

#include <sys/types.h>

/* docs/recording-format.md says what each kind puts in these. */
struct aggregate_key {
    uint32_t kind; /* an enum aggregate_kind, or one from collector_table.h */
    pid_t thread;
    pid_t peer;
    uint32_t detail;
    uint64_t stack;
    uint64_t subject; /* these two are symbols */
    uint64_t other;
    struct event_labels labels;
};

struct event_aggregate {
    struct aggregate_key key;
    uint64_t time;
    uint64_t count;
    uint64_t amount;
    uint64_t largest;
};

/* Never waits. */
void aggregate_add(const struct event_aggregate *aggregate);

enum { AGGREGATE_SLOTS = 512 };

struct aggregate_table {
    struct aggregate_slot {
        _Alignas(64) atomic_bool held;
        atomic_bool used;
        struct event_aggregate aggregate;
    } slots[AGGREGATE_SLOTS];
    event_queue_reader *read;
};

extern struct aggregate_table *aggregate_table;

/* For the table's `read` function, which gets an aggregate in the form in which it was queued. */
struct event_aggregate aggregate_unpack(const void *content);

/* Moves the slot's content to the event queue, unless a thread is adding to it. */
bool aggregate_evict(struct aggregate_slot *slot);

/* The rest is for the agent's thread. */
bool aggregates_start(void);
void aggregates_stop(void);
void aggregates_evict_all(void);

/* A bit for each kind. */
typedef uint64_t aggregate_kinds;
#define KIND_BIT(kind) (UINT64_C(1) << (kind))

/* Returns the clients that may receive an aggregate, for a kind that not all subscribers get. */
typedef client_set aggregate_filter(const struct aggregate_key *key);

/* The client will get the aggregates of these kinds from aggregate_add(). `filter` may be NULL. */
void aggregates_subscribe(const struct client *client, aggregate_kinds kinds,
                          aggregate_filter *filter);
void aggregates_unsubscribe(client_set set);

/* Gives these clients an aggregate that was not queued, and whose stack is already a node. */
void aggregate_encode_at(client_set set, const struct event_aggregate *aggregate, uint32_t node);

/* The same, with the recording's ids in place of all of the key's. */
struct aggregate_ids {
    uint32_t thread;
    uint32_t peer;
    uint32_t node;
    uint32_t subject;
    uint32_t other;
    uint32_t labels;
};
void aggregate_encode_with(client_set set, const struct event_aggregate *aggregate,
                           struct aggregate_ids ids);

/* Writes the aggregates that have been read from the event queue. */
void aggregates_flush(void);

#endif
