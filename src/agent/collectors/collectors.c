#include "agent/collectors/collector.h"
#include "agent/collectors/run_queue.h"
#include "agent/core/channel.h"
#include "agent/events/events.h"
#include "agent/sampling/sampler.h"
#include "agent/session/session.h"
#include "agent/symbols/stacks.h"
#include "shared/format/settings.h"

/* The first to start sets the sampler's rate, and `live` must see all that `alloc` does. */
static const struct collector *const collectors[] = {
    &cpu_collector,        &wall_collector,  &thread_dump_collector, &heap_summary_collector,
    &exceptions_collector, &gc_collector,    &jit_collector,         &locks_collector,
    &callbacks_collector,  &calls_collector, &watch_collector,       &live_collector,
    &alloc_collector,      &heap_collector,
};

static const struct collector *running[COUNT_OF(collectors)];
static _Atomic size_t running_count;
static const struct collector *failed[COUNT_OF(collectors)];
static size_t failed_count;
static atomic_bool taking_events;

static struct event_mask events_of(const struct collector *collector, struct span value)
{
    struct event_mask mask = collector->events;
    if (collector->events_for)
        event_mask_add(&mask, collector->events_for(value));
    if (mask.keywords)
        mask.high |= COR_PRF_HIGH_MONITOR_EVENT_PIPE;
    return mask;
}

struct event_mask collectors_events(const char *settings)
{
    struct event_mask mask = {0};
    for (size_t i = 0; i < COUNT_OF(collectors); i++) {
        struct span value = settings_find(settings, collectors[i]->setting);
        if (value.data)
            event_mask_add(&mask, events_of(collectors[i], value));
    }
    return mask;
}

static void write_collector(const struct collector *collector, struct span value)
{
    size_t record = record_begin(&channel_out, RECORD_COLLECTOR);
    buffer_add_block(&channel_out, span_of_string(collector->setting));
    buffer_add_uleb(&channel_out, settings_number(value));
    buffer_add_uleb(&channel_out, session_is_attached());
    record_end(&channel_out, record);
}

static void start(const struct collector *collector, struct span value, bool has_event_pipe)
{
    const char *failure = NULL;
    if (collector->uses_events && !events_start())
        failure = "Events are not recorded: the process is out of memory.";
    else if (events_of(collector, value).keywords && !has_event_pipe)
        failure =
            "What needs the runtime's events is off, as it would not start a session for them. "
            "It may have 64 already, or be stuck in an EventListener.";
    else
        failure = collector->start(value);
    if (failure) {
        channel_note(failure);
        if (collector->stop)
            collector->stop();
        failed[failed_count++] = collector;
        return;
    }
    if (collector->uses_events)
        write_collector(collector, value);
    running[running_count] = collector;
    running_count++;
}

static bool measures_time(void)
{
    for (size_t i = 0; i < running_count; i++) {
        if (running[i] == &cpu_collector || running[i] == &wall_collector ||
            running[i] == &gc_collector || running[i] == &jit_collector ||
            running[i] == &locks_collector || running[i] == &calls_collector)
            return true;
    }
    return false;
}

void collectors_start(const char *settings)
{
    struct event_mask mask = collectors_events(settings);
    bool has_event_pipe =
        mask.keywords && event_pipe_start(mask.keywords, mask.verbose, session_is_attached());
    for (size_t i = 0; i < COUNT_OF(collectors); i++) {
        struct span value = settings_find(settings, collectors[i]->setting);
        if (value.data)
            start(collectors[i], value, has_event_pipe);
    }
    taking_events = true;
    if (measures_time())
        run_queue_start();
}

void collectors_take_event(struct runtime_event event)
{
    for (size_t i = 0, count = taking_events ? running_count : 0; i < count; i++) {
        if (running[i]->take_event)
            running[i]->take_event(event);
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
    taking_events = false;
    sampler_stop();
    sampler_drain();
    if (measures_time())
        run_queue_write();
    for (size_t i = 0; i < running_count; i++) {
        if (running[i]->finish)
            running[i]->finish();
        if (running[i]->stop)
            running[i]->stop();
    }
}

bool collectors_flush(void)
{
    bool drained = sampler_drain();
    drained &= events_drain(true);
    stacks_flush();
    events_flush();
    for (size_t i = 0; i < running_count; i++) {
        if (running[i]->flush)
            running[i]->flush();
    }
    return drained;
}

void collectors_end_part(void)
{
    if (measures_time())
        run_queue_write();
    for (size_t i = 0; i < running_count; i++) {
        if (running[i]->end_part)
            running[i]->end_part();
    }
}

bool collectors_are_midway(void)
{
    for (size_t i = 0; i < running_count; i++) {
        if (running[i]->is_midway && running[i]->is_midway())
            return true;
    }
    return false;
}

void collectors_begin_part(uint64_t time)
{
    for (size_t i = 0; i < running_count; i++) {
        if (running[i]->begin_part)
            running[i]->begin_part(time);
    }
}

void collectors_hold(struct definition_table *definitions)
{
    for (size_t i = 0; i < running_count; i++) {
        if (running[i]->hold)
            running[i]->hold(definitions);
    }
}

bool collectors_release(void)
{
    while (running_count + failed_count > 0) {
        const struct collector *collector =
            failed_count ? failed[--failed_count] : running[--running_count];
        if (collector->release)
            collector->release();
    }
    run_queue_stop();
    return sampler_release();
}
