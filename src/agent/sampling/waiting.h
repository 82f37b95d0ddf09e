/*
 * Stacks of threads that wait in the kernel. A signal would make their calls fail with EINTR, so
 * they are not woken: /proc gives their stack pointer and pc, and the agent's thread walks from
 * there. Agent's thread only.
 */
#ifndef CORSCOPE_AGENT_SAMPLING_WAITING_H
#define CORSCOPE_AGENT_SAMPLING_WAITING_H

#include "agent/threads.h"

enum sighting_kind { SEEN_GONE, SEEN_RUNNING, SEEN_WAITING };

/* What was last seen of a thread. All zeros before the first look. */
struct sighting {
    enum sighting_kind kind;
    uint64_t cpu_time; /* while this stands still, so does the thread */
    uint32_t thread;   /* the recording's id */
    uint32_t node;     /* only if waiting */
};

/* Returns NULL, or why it cannot work. */
const char *waiting_start(void);
void waiting_stop(void);

/* Costs one system call for a thread that has not moved. */
void waiting_look(struct thread_listing thread, struct sighting *sighting);

/* The node of a stack that is only the unknown marker. */
uint32_t waiting_unknown_stack(void);

#endif
