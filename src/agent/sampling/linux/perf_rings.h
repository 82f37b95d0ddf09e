/*
 * Gives each busy thread a perf event that writes its samples into a ring buffer. Such an event
 * sends no signal, so it may fire anywhere, and it keeps no descriptor open. Agent's thread only.
 */
#ifndef CORSCOPE_AGENT_SAMPLING_LINUX_PERF_RINGS_H
#define CORSCOPE_AGENT_SAMPLING_LINUX_PERF_RINGS_H

#include "agent/core/threads.h"
#include "agent/sampling/linux/perf_event.h"

enum { MAX_PERF_RINGS = 64 };

/* Set the first two members, and leave the rest zero. */
struct perf_rings {
    struct perf_event_attr event;
    size_t ring_size; /* a power of two. The kernel counts it as locked memory. */

    struct perf_ring {
        struct perf_event_mmap_page *header; /* NULL if the entry is free */
        struct thread_listing thread;
        uint64_t last_active;
    } rings[MAX_PERF_RINGS];
    struct ring_owner *by_slot;
    struct buffer listing;
    struct buffer record;
    uint64_t reviews;
    uint64_t covered_time; /* the CPU time of threads while they had a ring */
    uint64_t missed_time;  /* and while they had none */
    uint64_t lost_samples;
};

/* Opens rings for the threads that have run, and closes others for that. Drain the rings first. */
void perf_rings_review(struct perf_rings *rings);

/* `sample` has the fields that the event's sample_type asks for. */
typedef void perf_sample_visitor(struct thread_listing thread, struct cursor sample, void *context);
void perf_rings_drain(struct perf_rings *rings, perf_sample_visitor *visit, void *context);

void perf_rings_close(struct perf_rings *rings);

#endif
