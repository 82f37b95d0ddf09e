/*
 * Perf events for threads that work in bursts. On a busy machine such a thread mostly gets its
 * processor just after a tick, so ticks always find it at the same points of its work, and never
 * see a short burst. A perf event on the thread's clock interrupts it between ticks. It fires in
 * user mode only, so no wait fails with EINTR.
 *
 * Each takes a descriptor, so there are few, and they go when the application runs short. A thread
 * without one is sampled by ticks alone, as all are where perf events are forbidden. Agent's thread
 * only.
 */
#ifndef CORSCOPE_AGENT_SAMPLING_LINUX_PERF_CLOCKS_H
#define CORSCOPE_AGENT_SAMPLING_LINUX_PERF_CLOCKS_H

#include "agent/core/client.h"

/* Gives one to each thread that has come to need it, and closes those that are not needed. */
void perf_clocks_review(int signal, client_set to_warn);

void perf_clocks_close(void);

#endif
