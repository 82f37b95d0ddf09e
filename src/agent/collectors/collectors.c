#include "agent/channel.h"
#include "agent/collectors/collector.h"
#include "agent/sampling/sampler.h"
#include "agent/settings.h"
#include "agent/stacks.h"

/* The CPU collector is first, since the first to start sets the sampler's rate. */
static const struct collector *const collectors[] = {&cpu_collector, &wall_collector,
                                                     &snapshot_collector, &heap_summary_collector};

static const struct collector *running[COUNT_OF(collectors)];
static size_t running_count;

struct event_mask collectors_events(const char *settings)
{
    struct event_mask mask = {0};
    for (size_t i = 0; i < COUNT_OF(collectors); i++) {
        if (settings_find(settings, collectors[i]->setting).data) {
            mask.low |= collectors[i]->events.low;
            mask.high |= collectors[i]->events.high;
        }
    }
    return mask;
}

void collectors_start(const char *settings)
{
    for (size_t i = 0; i < COUNT_OF(collectors); i++) {
        struct span value = settings_find(settings, collectors[i]->setting);
        if (!value.data)
            continue;
        const char *obstacle = collectors[i]->start(value);
        if (obstacle) {
            channel_note(obstacle);
            collectors[i]->release();
        } else {
            running[running_count++] = collectors[i];
        }
    }
}

uint64_t collectors_poll(void)
{
    uint64_t next = running_count ? UINT64_MAX : COLLECTOR_DONE;
    for (size_t i = 0; i < running_count; i++) {
        uint64_t wanted = running[i]->poll ? running[i]->poll() : UINT64_MAX;
        next = wanted < next ? wanted : next;
    }
    return next;
}

void collectors_stop(void)
{
    sampler_stop();
    sampler_drain();
    for (size_t i = 0; i < running_count; i++) {
        if (running[i]->finish)
            running[i]->finish();
    }
}

bool collectors_flush(void)
{
    bool drained = sampler_drain();
    stacks_flush();
    for (size_t i = 0; i < running_count; i++)
        running[i]->flush();
    return drained;
}

bool collectors_release(void)
{
    while (running_count > 0)
        running[--running_count]->release();
    return sampler_release();
}
