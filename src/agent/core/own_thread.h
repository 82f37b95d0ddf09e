#ifndef CORSCOPE_AGENT_CORE_OWN_THREAD_H
#define CORSCOPE_AGENT_CORE_OWN_THREAD_H

#include <stdbool.h>

/* Starts the agent's thread, ready to call the runtime. There is only ever one. */
bool own_thread_start(void (*work)(void));

/* Starts a thread that never calls the runtime. */
bool own_thread_start_helper(void *(*work)(void *), void *argument);

/*
 * Runs work that may execute managed code, on a temporary thread, and waits for it. On the agent's
 * thread, such work would make that thread a managed one, and the runtime answers those only inside
 * callbacks.
 *
 * If the temporary thread uses no CPU for `seconds`, or takes two minutes, this returns false.
 * `abandon` is then called once the work is done.
 */
bool own_thread_run_temporary(void (*work)(void *), void (*abandon)(void *), void *argument,
                              unsigned seconds);

#endif
