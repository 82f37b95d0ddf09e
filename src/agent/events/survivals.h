/* What became of objects and native blocks, as aggregates. Agent's thread only. */
#ifndef CORSCOPE_AGENT_EVENTS_SURVIVALS_H
#define CORSCOPE_AGENT_EVENTS_SURVIVALS_H

#include "agent/events/event_aggregate.h"
#include "shared/rotation/definition_table.h"

/* In the recording's ids, which unlike a stack's key or a thread's id hold for good. */
struct alloc_site {
    uint32_t thread;
    uint32_t node;
    uint32_t type;
    uint32_t labels; /* the route alone, since an object outlives its trace */
};

/* The key's subject is the type. */
struct alloc_site alloc_site_of(const struct aggregate_key *key);

void alloc_site_hold(struct alloc_site site, struct definition_table *definitions);

struct fate {
    uint32_t kind;    /* of aggregate */
    uint32_t samples; /* zero if the figures are exact */
    uint64_t time;    /* when it was found out */
    uint64_t birth;
    uint64_t objects;
    uint64_t bytes;
};

void survivals_write(client_set set, struct alloc_site place, const struct fate *fate);

#endif
