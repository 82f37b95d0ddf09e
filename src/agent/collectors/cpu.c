#include "agent/collectors/collector.h"
#include "agent/collectors/sample_log.h"
#include "agent/sampling/sampler.h"
#include "shared/format/settings.h"

static struct sample_log samples = {.kind = RECORD_CPU_SAMPLES};

static void add_sample(const struct sample *sample, uint32_t thread, uint32_t node)
{
    sample_log_add(&samples, (struct logged_sample){sample->time, thread, node, sample->periods,
                                                    STATE_RUNNING});
}

static const char *start(struct span value)
{
    uint64_t hz = settings_number(value);
    const char *failure = sampler_subscribe(hz, add_sample);
    if (!failure)
        sample_log_write_rate(&samples, hz, sampler_period());
    return failure;
}

static void flush(void)
{
    sample_log_flush(&samples, sampler_take_lost_periods());
}

static void release(void)
{
    sample_log_clear(&samples);
}

const struct collector cpu_collector = {
    .setting = "cpu", .start = start, .flush = flush, .release = release};
