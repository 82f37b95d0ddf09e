/*
 * Samples the open requests by the clock. Each round looks at all of them, or at a random subset
 * that then stands for all. Agent's thread only.
 */
#ifndef CORSCOPE_AGENT_REQUESTS_REQUEST_ROUNDS_H
#define CORSCOPE_AGENT_REQUESTS_REQUEST_ROUNDS_H

#include "agent/sampling/sample_stacks.h"

struct round {
    uint64_t interval; /* the time that it stands for, without pauses for collections */
    uint64_t usual_interval;
    size_t most; /* requests that it looks at, among the new ones and again among the older ones */
};

void request_round_run(struct round round);

/* Adds the requests that were blocking a thread before we came to the open ones. */
void request_rounds_adopt_blocked(void);

void request_rounds_take_cpu_sample(const struct sample *sample, struct sample_ids ids);

void request_rounds_clear(void);

#endif
