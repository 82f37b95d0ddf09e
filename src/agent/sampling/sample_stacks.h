/* Turns a captured sample into the recording's stack and labels. Agent's thread only. */
#ifndef CORSCOPE_AGENT_SAMPLING_SAMPLE_STACKS_H
#define CORSCOPE_AGENT_SAMPLING_SAMPLE_STACKS_H

#include "agent/sampling/samples.h"

/* The agent's ids. */
struct sample_ids {
    uint32_t thread;
    uint32_t node;
    uint32_t labels;
    uint32_t labels_without_ids;
    struct request_identity request;
};

/* Whether the sample was taken during a collection that has yet to end and supply its callers. */
bool sample_awaits_collection(const struct sample *sample);

/* `scratch` is for the whole stack, with its async callers. */
struct sample_scratch {
    struct async_context context;
    struct frame frames[MAX_WALK_FRAMES];
};

struct sample_ids sample_intern(const struct sample *sample, struct sample_scratch *scratch);

#endif
