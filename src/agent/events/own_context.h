/*
 * Reads the calling thread's async callers and request from inside a callback. Events can come a
 * million times a second, so each thread reuses its last result while the words that it was read
 * from are unchanged.
 */
#ifndef CORSCOPE_AGENT_EVENTS_OWN_CONTEXT_H
#define CORSCOPE_AGENT_EVENTS_OWN_CONTEXT_H

#include "agent/async/async_context.h"
#include "agent/events/event_labels.h"
#include "agent/events/per_thread.h"

struct own_context {
    uint64_t callers_key; /* a hash of the callers and their place; zero if the stack has none */
    struct event_labels labels;
    struct async_context read;
};

/*
 * Never waits for a collection. The result is valid until the thread's next call. `is_native` is as
 * in own_stack_capture_native().
 */
const struct own_context *own_context_read(struct per_thread *thread,
                                           const struct resumptions *resumptions, bool is_native);

#endif
