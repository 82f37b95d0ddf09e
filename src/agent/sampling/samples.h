/*
 * Passes stacks from signal handlers to the agent's thread.
 *
 * There is a small pool of workspaces, each with a machine stack, an unwind cache and room for
 * samples. A handler takes the first free one and never waits. The agent's thread takes each in
 * turn to empty it. Once it has held them all, it knows that every walk that began earlier has
 * ended.
 */
#ifndef CORSCOPE_AGENT_SAMPLING_SAMPLES_H
#define CORSCOPE_AGENT_SAMPLING_SAMPLES_H

#include "agent/async/async_context.h"
#include "shared/platform/os_thread.h"

#include <stdalign.h>

enum { MAX_WORKSPACES = 32 };

struct sample {
    uint64_t time;
    uint64_t cpu_time; /* that it stands for */
    uint32_t thread_slot;
    uint32_t depth;
    char comm[THREAD_NAME_SIZE]; /* read now, since the thread may be gone by the drain */
    uint64_t
        deferred_at; /* the heap gate's state, if a collection is to supply the async callers */
    uint32_t roles_version;
    uint8_t activity;  /* bits of enum runtime_activity */
    bool is_in_kernel; /* known only if the sampling plan asks for that */
    bool has_context;  /* which then follows the frames */
    struct resumptions resumptions;
    struct frame frames[];
};

struct workspace {
    alignas(16) uint8_t stack[32 << 10];
    struct unwind_cache cache;
    uintptr_t sps[MAX_WALK_FRAMES];
    alignas(struct sample) uint8_t samples[512 << 10];
};

enum workspace_state { WORKSPACE_CLOSED, WORKSPACE_FREE, WORKSPACE_HELD };

/* The states are static, so that a late signal finds a workspace closed rather than unmapped. */
struct workspace_pool {
    struct workspace *workspaces;
    atomic_int states[MAX_WORKSPACES];
    size_t used[MAX_WORKSPACES];    /* bytes of samples; kept here so idle pages stay untouched */
    atomic_uint_fast64_t lost_time; /* the CPU time of the samples for which there was no room */
};

extern struct workspace_pool workspace_pool;

enum {
    MAX_SAMPLE_SIZE = sizeof(struct sample) + MAX_WALK_FRAMES * sizeof(struct frame) +
                      sizeof(struct async_context)
};

static inline size_t sample_size(const struct sample *sample)
{
    const struct async_context *context = (const void *)(sample->frames + sample->depth);
    return sizeof(*sample) + sample->depth * sizeof(struct frame) +
           (sample->has_context ? async_context_size(context) : 0);
}

/* Signal-safe, and takes almost none of the interrupted thread's stack. */
void samples_capture(const machine_context *context, uint32_t thread_slot, uint64_t cpu_time,
                     bool is_in_kernel);
bool workspace_try_hold(size_t index);

bool samples_start(void);

/*
 * A sample stays for the next call if `take` returns false, or if a handler keeps its workspace for
 * too long. Returns whether none has stayed.
 */
bool samples_drain(bool (*take)(const struct sample *));

/* Returns false, and frees nothing, if a handler is still running. */
bool samples_stop(void);

#endif
