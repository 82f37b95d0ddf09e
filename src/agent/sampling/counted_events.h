/*
 * Samples a thread each time that the processor or the kernel has counted so many events for it,
 * such as cache misses. Agent's thread only.
 *
 * A processor reports such an event a little late, so a signal could reach a thread that has just
 * begun to wait. The kernel therefore copies the end of the thread's stack, and we walk the copy.
 */
#ifndef CORSCOPE_AGENT_SAMPLING_COUNTED_EVENTS_H
#define CORSCOPE_AGENT_SAMPLING_COUNTED_EVENTS_H

#include "shared/format/agent_protocol.h"

#include <stdbool.h>
#include <stdint.h>

struct counted_events;

/* Returns NULL, or a sentence on why the event cannot be sampled here. */
const char *counted_events_open(enum counted_event event, struct counted_events **out);
void counted_events_close(struct counted_events *events);

struct counted_sample {
    uint64_t time;
    uint64_t count;  /* of the events that it stands for */
    uint32_t thread; /* this and the node are the recording's ids */
    uint32_t node;
};

struct counted_losses {
    uint64_t samples;        /* since the last drain */
    bool has_missed_threads; /* that used a noticeable part of the CPU time */
};

/* Call it every few hundredths of a second. It also finds the threads that have begun to run. */
struct counted_losses counted_events_drain(struct counted_events *events,
                                           void (*visit)(struct counted_sample, void *context),
                                           void *context);

#endif
