#ifndef CORSCOPE_AGENT_CORE_OWN_THREAD_H
#define CORSCOPE_AGENT_CORE_OWN_THREAD_H

#include <stdbool.h>

/* Starts the agent's thread, ready to call the runtime. There is only ever one. */
bool own_thread_start(void (*work)(void));

/* Starts one that the runtime never meets. */
bool own_thread_start_helper(void *(*work)(void *), void *argument);

/*
 * For a call that may run managed code. That would make the agent's thread a managed one, which the
 * runtime answers only inside callbacks, so a new thread is used and ended. If that thread stands
 * still for `seconds`, or takes two minutes, the result is false, and `abandon` is called once the
 * work is done.
 */
bool own_thread_borrow(void (*work)(void *), void (*abandon)(void *), void *argument,
                       unsigned seconds);

#endif
