/*
 * Gets the stacks of threads that wait in the kernel. A signal would make their calls fail with
 * EINTR, so we do not wake them. The system gives us their stack pointer and pc, and the agent's
 * thread walks from there. Agent's thread only.
 */
#ifndef CORSCOPE_AGENT_SAMPLING_WAITING_H
#define CORSCOPE_AGENT_SAMPLING_WAITING_H

#include "agent/async/async_context.h"
#include "agent/core/threads.h"
#include "agent/unwind/walk.h"

enum observed_state { SEEN_GONE, SEEN_RUNNING, SEEN_WAITING };

/* A thread's state when we last examined it. It starts as all zeros. */
struct thread_observation {
    enum observed_state kind;
    uint64_t cpu_time; /* if this is unchanged, the thread has not run */
    uint32_t thread;   /* the recording's id */
    uint32_t node;     /* this and the next only if waiting */
    uint32_t labels;
    struct request_identity request;
    uint64_t closed_gate; /* the gate's state, if that kept us from reading the async callers */
    uint64_t first_time;
    uint64_t next_naming;
    bool has_run_since_naming;
    bool is_agents; /* such a thread is always SEEN_GONE */
};

/* Returns NULL, or a sentence on why it cannot work. Call waiting_stop() even after a failure. */
const char *waiting_start(void);
void waiting_stop(void);

/*
 * Updates the thread's state. That costs one system call if the thread has not run. With
 * `may_defer`, a stack that lacks its callers is also added to the deferred waits.
 */
void waiting_observe(struct thread_listing thread, struct thread_observation *observation,
                     bool may_defer);

/*
 * Returns the frames, which are valid until the next walk, and stores the thread's CPU time.
 * Returns NULL if the thread is running, or ran during the walk.
 */
const struct frame *waiting_walk(pid_t tid, uint64_t *cpu_time, walk_observer *observe,
                                 void *context);

/* Reads memory that may not be mapped, through a one-page cache that each walk empties first. */
bool waiting_read(uintptr_t address, void *out, size_t size);

#endif
