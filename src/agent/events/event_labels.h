/*
 * The request that an event was for. Events of one route add up, but each trace id needs an entry
 * of its own in the recording. So a collector keeps the ids of only so many spans each second.
 */
#ifndef CORSCOPE_AGENT_EVENTS_EVENT_LABELS_H
#define CORSCOPE_AGENT_EVENTS_EVENT_LABELS_H

#include "agent/core/client.h"
#include "shared/format/records.h"

#include <stdatomic.h>

struct event_labels {
    uint64_t route; /* a symbol */
    struct trace_ids ids;
};

enum { SPANS_PER_SECOND = 200 };

/* Each collector has one, which starts as all zeros. */
struct span_budget {
    _Atomic uint64_t spent; /* the second in the high half, and its number of spans in the low */
    _Atomic uint64_t admitted[1024];
};

/* Returns the labels, without their ids if the budget is spent. Never waits. */
struct event_labels event_labels_within(struct span_budget *budget, struct event_labels labels,
                                        uint64_t now);

extern atomic_bool event_labels_were_cut;

/* The rest is for the agent's thread. This returns the id of a label set, or zero. */
uint32_t event_labels_id(struct event_labels labels);

/* Tells the subscribers, once, that some events have lost their ids. */
void event_labels_flush(client_set subscribers);
void event_labels_unsubscribe(client_set set);

#endif
