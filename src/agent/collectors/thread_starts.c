/* Which code starts threads. The runtime raises an event on the thread that calls Start(). */
#include "agent/collectors/collector.h"
#include "agent/events/own_stack.h"
#include "shared/base/clock.h"

#define KEYWORD_THREAD_TRANSFER UINT64_C(0x80000000)

enum { EVENT_THREAD_CREATING = 70 };

static void take_event(struct runtime_event event)
{
    struct per_thread *thread = event.id == EVENT_THREAD_CREATING ? per_thread_get() : NULL;
    if (thread)
        aggregate_add(&(struct event_aggregate){
            .key = {.kind = AGGREGATE_THREAD_STARTER,
                    .thread = thread->tid,
                    .stack = own_stack_capture(thread)->key},
            .time = now_ns(),
            .count = 1,
        });
}

const struct collector thread_starts_collector = {
    .events = {.keywords = KEYWORD_THREAD_TRANSFER},
    .take_event = take_event,
};
