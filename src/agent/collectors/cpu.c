/* Where running threads spend their CPU time. */
#include "agent/collectors/collector.h"
#include "agent/collectors/sample_log.h"
#include "agent/core/threads.h"
#include "agent/sampling/kernel_stacks.h"
#include "agent/sampling/sample_source.h"
#include "agent/sampling/sampler.h"
#include "shared/base/clock.h"
#include "shared/base/idmap.h"
#include "shared/format/settings.h"
#include "shared/platform/pages.h"

static struct cpu_client {
    struct record_batch samples;
    uint64_t period;
    uint64_t seed;
    uint64_t *counted; /* each thread's sampled time so far, by slot */
    uint64_t lost_time;
    bool omits_ids;
    bool has_kernel_frames;
} all[MAX_CLIENTS];

/* One sample is due at a random point of each period of a thread's time. */
static uint64_t samples_due(const struct cpu_client *cpu, uint32_t slot, uint64_t time)
{
    uint64_t whole = time / cpu->period;
    uint64_t point = hash_u64(cpu->seed + idmap_pair(slot, 0) + whole) % cpu->period;
    return whole + (time % cpu->period > point);
}

/* While a faster client sets the sampler's rate, this one keeps only some of the samples. */
static uint64_t periods_of(struct cpu_client *cpu, const struct sample *sample)
{
    if (sample->cpu_time % cpu->period == 0)
        return sample->cpu_time / cpu->period;
    uint64_t before = cpu->counted[sample->thread_slot];
    uint64_t after = cpu->counted[sample->thread_slot] += sample->cpu_time;
    return samples_due(cpu, sample->thread_slot, after) -
           samples_due(cpu, sample->thread_slot, before);
}

static void add_sample(struct client *client, const struct sample *sample, struct sample_ids ids)
{
    struct cpu_client *cpu = &all[client->index];
    uint32_t periods = ids.node ? (uint32_t)periods_of(cpu, sample) : 0;
    uint32_t labels = cpu->omits_ids ? ids.labels_without_ids : ids.labels;
    if (periods && cpu->has_kernel_frames && sample->is_in_kernel)
        ids.node = kernel_stacks_extend(ids.node, sample);
    if (periods)
        record_batch_add(&cpu->samples,
                         &(struct recorded_sample){sample->time, ids.thread, ids.node, periods,
                                                   STATE_RUNNING, labels});
    cpu->lost_time += ids.node ? 0 : sample->cpu_time;
}

static const char *start(struct client *client, struct span value)
{
    struct cpu_client *cpu = &all[client->index];
    *cpu = (struct cpu_client){.samples = {.kind = RECORD_CPU_SAMPLES},
                               .omits_ids = settings_find(client->settings, "no_ids").data,
                               .seed = hash_u64(now_ns()),
                               .counted = pages_reserve(MAX_THREADS * sizeof(*cpu->counted))};
    if (!cpu->counted)
        return "Sampling of running threads is off: the process is out of memory.";
    if (settings_find(client->settings, KERNEL_FRAMES_SETTING).data) {
        const char *refusal = kernel_stacks_start();
        cpu->has_kernel_frames = !refusal;
        if (refusal)
            client_note(client, refusal);
    }
    struct sampling_wish wish = {.hz = settings_number(value),
                                 .may_be_costly = true,
                                 .tells_kernel_time = cpu->has_kernel_frames};
    const char *failure = sampler_subscribe(client, wish, add_sample);
    if (failure)
        return failure;
    cpu->period = sampler_period_for(wish);
    record_write_fields(&client->out, RECORD_CPU_RATE, &(struct rate_record){wish.hz, cpu->period});
    if (cpu->period * wish.hz > NS_PER_S && sample_source_explain_period())
        client_note(client, sample_source_explain_period());
    return NULL;
}

static void flush(struct client *client)
{
    struct cpu_client *cpu = &all[client->index];
    if (cpu->has_kernel_frames)
        kernel_stacks_review();
    sample_log_flush(client, &cpu->samples, cpu->lost_time / cpu->period);
    cpu->lost_time %= cpu->period;
}

static void release(struct client *client)
{
    struct cpu_client *cpu = &all[client->index];
    if (cpu->has_kernel_frames)
        kernel_stacks_stop();
    cpu->has_kernel_frames = false;
    record_batch_free(&cpu->samples);
    pages_release(cpu->counted, MAX_THREADS * sizeof(*cpu->counted));
}

const struct collector cpu_collector = {
    .measures_time = true, .start = start, .flush = flush, .release = release};
