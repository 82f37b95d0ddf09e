/*
 * Perf events that interrupt a thread between the kernel's ticks. An event fires in user mode only,
 * so no wait fails with EINTR.
 *
 * Threads that work in bursts need one at any rate. On a busy machine such a thread mostly gets its
 * processor just after a tick, so ticks always find it at the same points of its work, and never
 * see a short burst. At a rate above the tick's, every thread that runs needs one.
 *
 * Each event takes a descriptor, so we open few, and close them when the application runs short.
 * Only ticks sample a thread that has no event, or any thread where perf events are forbidden.
 */
#ifndef CORSCOPE_AGENT_SAMPLING_LINUX_PERF_CLOCKS_H
#define CORSCOPE_AGENT_SAMPLING_LINUX_PERF_CLOCKS_H

#include "agent/core/client.h"

#include <sys/types.h>

bool perf_clocks_are_allowed(void);

/* The events are to send this signal. */
void perf_clocks_start(int signal, bool is_for_every_thread);

/* Any thread may call these two. The rest is for the agent's thread. */
void perf_clocks_thread_added(uint32_t slot, pid_t tid);
void perf_clocks_thread_removed(uint32_t slot);

/* Opens an event for each thread that now needs one, and closes those that are not needed. */
void perf_clocks_review(client_set to_warn);

void perf_clocks_close(void);

#endif
