/*
 * Captures the calling thread's stack from inside a callback, as the programmer sees it. We leave
 * out the runtime's frames that led to the callback, and put a catch or finally block directly
 * under its method rather than under the code that threw.
 *
 * A walk takes microseconds, so each thread caches its last few stacks. It reuses one while the
 * stack slots that the walk read are unchanged.
 */
#ifndef CORSCOPE_AGENT_EVENTS_OWN_STACK_H
#define CORSCOPE_AGENT_EVENTS_OWN_STACK_H

#include "agent/core/clr.h"
#include "agent/events/event_labels.h"
#include "agent/events/per_thread.h"
#include "shared/rotation/definition_table.h"

/* A return address and its stack slot. While a walk still passes it, that call has not returned. */
struct call_site {
    uintptr_t slot;
    uintptr_t address;
};

struct own_stack {
    uint64_t key; /* of the stack with its async callers */
    struct event_labels labels;
    struct call_site site;        /* the application's call into the runtime */
    struct call_site caller_site; /* the call of the method that made it */
    uintptr_t block_depth; /* where the runtime called the innermost filter or handler, or zero */
    /* The last method before the thread's start or foreign code, which no exception can cross. */
    FunctionID outermost;
    uintptr_t outermost_address;
    /*
     * True only if managed code did not raise it. Managed code calls the runtime with GC allowed.
     */
    bool raised_by_runtime;
};

/*
 * Takes a lock only when it first sees a method. The result is valid until the thread's next call.
 */
const struct own_stack *own_stack_capture(struct per_thread *thread);

/*
 * The same for a hook in native code, whose caller may hold any lock, or be one of our callbacks.
 * It never waits, and it keeps the native frames. Only the key and the labels are set. Returns NULL
 * if the thread is already in this function.
 */
const struct own_stack *own_stack_capture_native(struct per_thread *thread);

/* Whether the stack that the thread captured last contains that call, other than at its leaf. */
bool own_stack_is_within(const struct own_stack *stack, struct call_site site);

/* The rest is for the agent's thread. */
bool own_stacks_start(void);
void own_stacks_stop(void);
void own_stacks_hold(struct definition_table *definitions);

/* Returns the recording's node for a key. Key zero gives zero. */
uint32_t own_stack_node(uint64_t key);

#endif
