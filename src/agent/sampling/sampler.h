/* Samples running threads for the collectors: owns the timers, their signal and the buffers. */
#ifndef CORSCOPE_AGENT_SAMPLING_SAMPLER_H
#define CORSCOPE_AGENT_SAMPLING_SAMPLER_H

#include "agent/core/client.h"
#include "agent/sampling/samples.h"

/* `thread` and `node` are the agent's ids. Both are zero for time whose samples were lost. */
typedef void sample_visitor(struct client *client, const struct sample *sample, uint32_t thread,
                            uint32_t node);

/*
 * Threads are sampled once for all subscribers, at the highest rate that any of them asks for. Each
 * visitor gets every sample. Returns NULL, or why there can be no samples.
 */
const char *sampler_subscribe(struct client *client, uint64_t hz, sample_visitor *visit);

/* Hands out what is waiting, and then ends all of the client's subscriptions. */
void sampler_unsubscribe(struct client *client);

/* The period in nanoseconds that this rate comes to. Ask once a subscription has succeeded. */
uint64_t sampler_period_for(uint64_t hz);

/* Hands out what is waiting. False if a stack captured before the call may still be waiting. */
bool sampler_drain(void);

/* Frees all, unless there is a subscriber. False if a handler is still at work: try again later. */
bool sampler_release(void);

#endif
