/* The samples that a collector holds between flushes, encoded for the recording. */
#ifndef CORSCOPE_AGENT_COLLECTORS_SAMPLE_LOG_H
#define CORSCOPE_AGENT_COLLECTORS_SAMPLE_LOG_H

#include "agent/core/client.h"

/* Set the client and the kind, RECORD_CPU_SAMPLES or RECORD_WALL_SAMPLES, and leave the rest zero.
 */
struct sample_log {
    struct client *client;
    enum record_kind kind;
    uint64_t last_time_us;
    struct buffer encoded;
};

struct logged_sample {
    uint64_t time;
    uint32_t thread;
    uint32_t node;
    uint32_t periods;
    enum thread_state state;
};

/* Comes before any sample. */
void sample_log_write_rate(const struct sample_log *log, uint64_t asked_hz, uint64_t period);

void sample_log_add(struct sample_log *log, struct logged_sample sample);
void sample_log_flush(struct sample_log *log, uint64_t lost_periods);
void sample_log_clear(struct sample_log *log);

#endif
