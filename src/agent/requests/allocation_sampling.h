/*
 * Measures what each route allocates, from the runtime's samples. Those cost a busy service several
 * percent, so we turn them off once we have had enough for the next half minute.
 */
#ifndef CORSCOPE_AGENT_REQUESTS_ALLOCATION_SAMPLING_H
#define CORSCOPE_AGENT_REQUESTS_ALLOCATION_SAMPLING_H

#include "agent/events/event_pipe.h"

/* For each of the runtime's events, on the thread that raises it. */
void allocation_sampling_take(struct runtime_event event);

/* The rest is for the agent's thread. Call this a few times a second. */
void allocation_sampling_review(void);
void allocation_sampling_stop(void);

/* `time` is a recent one. */
bool allocations_were_sampled(uint64_t time);

#endif
