#include "cli/eventpipe/import/imported.h"
#include "shared/base/clock.h"

#define USUAL_PERIOD_NS NS_PER_MS

/*
 * The runtime's sampler visits every thread and then sleeps for a millisecond. So a round takes
 * longer than that, and far longer under load or on Windows. We weight each sample by the time
 * since the previous round. A new round begins when a thread appears a second time.
 */
void import_thread_sample(const struct import_context *context)
{
    enum { IN_MANAGED_CODE = 2 };
    struct imported *into = context->into;
    const struct trace_event *event = context->event;
    if (!into->round || context->thread->round == into->round || event->follows_loss) {
        bool is_measured =
            into->round++ && !event->follows_loss && event->time >= into->round_start;
        into->round_length = is_measured ? event->time - into->round_start : USUAL_PERIOD_NS;
        into->round_start = event->time;
    }
    context->thread->round = into->round;
    into->process.wall.period = USUAL_PERIOD_NS;
    struct cursor payload = cursor_over(event->payload);
    struct recorded_aggregate aggregate = aggregate_of(context, AGGREGATE_THREAD_TIME);
    aggregate.node = imported_node(context);
    aggregate.detail = cursor_u32(&payload) == IN_MANAGED_CODE ? STATE_RUNNING : STATE_WAITING;
    aggregate.amount = into->round_length;
    imported_add(into, aggregate);
}

/* The event's value is the sample's weight in milliseconds. */
void import_cpu_sample(const struct import_context *context)
{
    struct cursor payload = cursor_over(context->event->payload);
    struct recorded_aggregate aggregate = aggregate_of(context, AGGREGATE_CPU_TIME);
    aggregate.node = imported_node(context);
    aggregate.amount = cursor_uleb(&payload) * NS_PER_MS;
    context->into->process.cpu.period = USUAL_PERIOD_NS;
    imported_add(context->into, aggregate);
}
