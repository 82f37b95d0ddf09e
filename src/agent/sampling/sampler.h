/* Samples running threads for the collectors: owns the timers, their signal and the buffers. */
#ifndef CORSCOPE_AGENT_SAMPLING_SAMPLER_H
#define CORSCOPE_AGENT_SAMPLING_SAMPLER_H

#include "agent/sampling/samples.h"

/* `thread` and `node` are the recording's ids. */
typedef void sample_visitor(const struct sample *sample, uint32_t thread, uint32_t node);

/* The first subscriber sets the rate. Returns NULL, or why there can be no samples. */
const char *sampler_subscribe(uint64_t hz, sample_visitor *visit);

uint64_t sampler_period(void);
uint64_t sampler_take_lost_periods(void);

/* Hands out what is waiting. False if a stack captured before the call may still be waiting. */
bool sampler_drain(void);

void sampler_stop(void);

/* False if a handler is still at work, so that nothing it uses may be freed. Try again later. */
bool sampler_release(void);

#endif
