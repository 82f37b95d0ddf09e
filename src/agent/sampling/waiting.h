/*
 * Stacks of threads that wait in the kernel. A signal would make their calls fail with EINTR, so
 * they are not woken: the system gives their stack pointer and pc, and the agent's thread walks
 * from there. Agent's thread only.
 */
#ifndef CORSCOPE_AGENT_SAMPLING_WAITING_H
#define CORSCOPE_AGENT_SAMPLING_WAITING_H

#include "agent/core/threads.h"
#include "agent/unwind/walk.h"

enum sighting_kind { SEEN_GONE, SEEN_RUNNING, SEEN_WAITING };

/* What was last seen of a thread. All zeros before the first look. */
struct sighting {
    enum sighting_kind kind;
    uint64_t cpu_time; /* while this stands still, so does the thread */
    uint32_t thread;   /* the recording's id */
    uint32_t node;     /* only if waiting */
    uint64_t first_time;
    uint64_t next_naming;
    bool has_run_since_naming;
};

/* Returns NULL, or why it cannot work. Each start needs a stop, also one that fails. */
const char *waiting_start(void);
void waiting_stop(void);

/* Costs one system call for a thread that has not moved. */
void waiting_look(struct thread_listing thread, struct sighting *sighting);

/*
 * The frames, valid until the next walk, and the thread's CPU time before it. NULL if the thread is
 * running, or ran during the walk.
 */
const struct frame *waiting_walk(pid_t tid, uint64_t *cpu_time, walk_observer *observe,
                                 void *context);

/* Reads memory that may not be there. Each walk begins with a fresh view of it. */
bool waiting_read(uintptr_t address, void *out, size_t size);

#endif
