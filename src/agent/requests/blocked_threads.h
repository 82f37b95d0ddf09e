/* Finds the threads that wait in the kernel while they work for a request. Agent's thread only. */
#ifndef CORSCOPE_AGENT_REQUESTS_BLOCKED_THREADS_H
#define CORSCOPE_AGENT_REQUESTS_BLOCKED_THREADS_H

#include "agent/sampling/waiting.h"

struct blocked_thread {
    struct request_identity request;
    uint32_t node;
};

/* Returns NULL, or a sentence on why it cannot work. Call blocked_threads_stop() either way. */
const char *blocked_threads_start(void);
void blocked_threads_stop(void);

/* The list is valid until the next call, and the caller may change it. */
size_t blocked_threads_list(struct blocked_thread **threads);

void blocked_threads_hold(struct definition_table *definitions);

#endif
