#include "agent/collectors/sample_log.h"

#include "shared/base/clock.h"

void sample_log_write_rate(const struct sample_log *log, uint64_t asked_hz, uint64_t period)
{
    size_t record = record_begin(
        &log->client->out, log->kind == RECORD_CPU_SAMPLES ? RECORD_CPU_RATE : RECORD_WALL_RATE);
    buffer_add_uleb(&log->client->out, asked_hz);
    buffer_add_uleb(&log->client->out, period);
    record_end(&log->client->out, record);
}

void sample_log_add(struct sample_log *log, struct logged_sample sample)
{
    uint64_t time_us = sample.time / NS_PER_US;
    buffer_add_sleb(&log->encoded, (int64_t)(time_us - log->last_time_us));
    buffer_add_uleb(&log->encoded, sample.thread);
    buffer_add_uleb(&log->encoded, sample.node);
    buffer_add_uleb(&log->encoded, sample.periods);
    if (log->kind == RECORD_WALL_SAMPLES)
        buffer_add_uleb(&log->encoded, sample.state);
    log->last_time_us = time_us;
}

void sample_log_flush(struct sample_log *log, uint64_t lost_periods)
{
    if (log->encoded.size || lost_periods) {
        size_t record = record_begin(&log->client->out, log->kind);
        buffer_add_uleb(&log->client->out, lost_periods);
        buffer_add_span(&log->client->out, buffer_span(&log->encoded));
        record_end(&log->client->out, record);
    }
    log->client->out.failed |= log->encoded.failed;
    buffer_recycle(&log->encoded);
}

void sample_log_clear(struct sample_log *log)
{
    buffer_free(&log->encoded);
}
