/* The samples that a collector holds for one client between flushes. */
#ifndef CORSCOPE_AGENT_COLLECTORS_SAMPLE_LOG_H
#define CORSCOPE_AGENT_COLLECTORS_SAMPLE_LOG_H

#include "agent/core/client.h"

/* The batch's kind is RECORD_CPU_SAMPLES or RECORD_WALL_SAMPLES. */
static inline void sample_log_flush(struct client *client, struct record_batch *samples,
                                    uint64_t lost_periods)
{
    if (samples->count || lost_periods)
        record_batch_write(samples, &(struct samples_record){lost_periods}, &client->out);
}

#endif
