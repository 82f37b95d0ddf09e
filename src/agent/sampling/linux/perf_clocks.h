/*
 * Perf events for threads that work in bursts. On a busy machine such a thread mostly gets its
 * processor just after a tick, so ticks always find it at the same points of its work, and never
 * see a short burst. A perf event on the thread's clock interrupts it between ticks. The event
 * fires in user mode only, so no wait fails with EINTR.
 *
 * Each event takes a descriptor, so we open few, and close them when the application runs short.
 * Only ticks sample a thread that has no event, or any thread where perf events are forbidden.
 * Agent's thread only.
 */
#ifndef CORSCOPE_AGENT_SAMPLING_LINUX_PERF_CLOCKS_H
#define CORSCOPE_AGENT_SAMPLING_LINUX_PERF_CLOCKS_H

#include "agent/core/client.h"

/* Opens an event for each thread that now needs one, and closes those that are not needed. */
void perf_clocks_review(int signal, client_set to_warn);

void perf_clocks_close(void);

#endif
