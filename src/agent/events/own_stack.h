/*
 * The calling thread's stack, from inside a callback, as the programmer sees it: without the
 * runtime's frames that led to the callback, and with a catch or finally block directly under its
 * method rather than under the code that threw.
 *
 * A walk takes microseconds, so each thread remembers the words that its last few walks depended
 * on. While those are unchanged, so is the stack.
 */
#ifndef CORSCOPE_AGENT_EVENTS_OWN_STACK_H
#define CORSCOPE_AGENT_EVENTS_OWN_STACK_H

#include "agent/core/clr.h"
#include "agent/events/per_thread.h"
#include "shared/rotation/definition_table.h"

/* A return address on the stack. While a walk still passes it, that call is under way. */
struct call_site {
    uintptr_t slot;
    uintptr_t address;
};

struct own_stack {
    uint64_t key;
    struct call_site site;        /* the application's call into the runtime */
    struct call_site caller_site; /* the call of the method that made it */
    uintptr_t block_depth; /* where the runtime called the innermost filter or handler, or zero */
    /* The last method before the thread's start or foreign code, which no exception can cross. */
    FunctionID outermost;
    uintptr_t outermost_address;
    /* Certainly not raised by managed code, which calls the runtime with collections allowed. */
    bool raised_by_runtime;
};

/* Takes a lock only to look at a method for the first time. Valid until the thread's next call. */
const struct own_stack *own_stack_capture(struct per_thread *thread);

/* Whether the stack that was captured last has that call under way, other than at its leaf. */
bool own_stack_is_within(const struct own_stack *stack, struct call_site site);

/* The rest is for the agent's thread. */
bool own_stacks_start(void);
void own_stacks_stop(void);
void own_stacks_hold(struct definition_table *definitions);

/* The recording's node for a key, or zero for zero. */
uint32_t own_stack_node(uint64_t key);

#endif
