/* Shares one source of samples among the collectors that want the stacks of running threads. */
#ifndef CORSCOPE_AGENT_SAMPLING_SAMPLER_H
#define CORSCOPE_AGENT_SAMPLING_SAMPLER_H

#include "agent/core/client.h"
#include "agent/sampling/sample_stacks.h"

/* The ids are zero for time whose samples were lost. */
typedef void sample_visitor(struct client *client, const struct sample *sample,
                            struct sample_ids ids);

struct sampling_wish {
    uint64_t hz;
    bool may_be_costly; /* without this, the rate stops at the highest that costs little */
    bool tells_kernel_time;
};

/*
 * We sample threads once for all subscribers, at the highest rate that any of them asks for. Each
 * visitor gets every sample. Returns NULL, or a sentence on why there can be no samples.
 */
const char *sampler_subscribe(struct client *client, struct sampling_wish wish,
                              sample_visitor *visit);

/* Delivers the pending samples, and then ends all of the client's subscriptions. */
void sampler_unsubscribe(struct client *client);

/* Returns the period in nanoseconds for this rate. Call it after a subscription has succeeded. */
uint64_t sampler_period_for(struct sampling_wish wish);

/* Delivers the pending samples. Returns false if one from before the call may still be pending. */
bool sampler_drain(void);

/*
 * Frees everything, unless there is a subscriber. Returns false if a signal handler is still
 * running, in which case try again later.
 */
bool sampler_release(void);

#endif
