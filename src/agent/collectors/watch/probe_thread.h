/* What probes keep for a thread. It lasts as long as the thread, as a call may outlast a session.
 */
#ifndef CORSCOPE_AGENT_COLLECTORS_WATCH_PROBE_THREAD_H
#define CORSCOPE_AGENT_COLLECTORS_WATCH_PROBE_THREAD_H

#include <stdbool.h>
#include <stdint.h>

struct probe_thread {
    struct probe_frame *stub; /* of the innermost async method that has not returned yet */
    uintptr_t stack_end;
    uint8_t *spare_stack;
};

/* The caller's. NULL if memory has run out. */
struct probe_thread *probe_thread_get(void);

/* Runs the work on a spare stack if little is left of the thread's. False if there is none. */
bool probe_thread_run(void (*work)(void *), void *argument);

/* Agent's thread only. */
bool probe_threads_start(void);

#endif
