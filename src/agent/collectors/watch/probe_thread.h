/* The probes' data for one thread. It lasts as long as the thread, as calls can outlast clients. */
#ifndef CORSCOPE_AGENT_COLLECTORS_WATCH_PROBE_THREAD_H
#define CORSCOPE_AGENT_COLLECTORS_WATCH_PROBE_THREAD_H

#include "agent/core/client.h"

struct probe_thread {
    /* For each client, the frame of the innermost async method that has not returned yet. */
    struct probe_frame *stubs[MAX_CLIENTS];
    uintptr_t stack_end;
    uint8_t *spare_stack;
};

/* Returns the calling thread's data, or NULL if memory has run out. */
struct probe_thread *probe_thread_get(void);

/* Runs the work, on a spare stack if the thread's own is nearly full. False if memory ran out. */
bool probe_thread_run(void (*work)(void *), void *argument);

/* Agent's thread only. */
bool probe_threads_start(void);

#endif
