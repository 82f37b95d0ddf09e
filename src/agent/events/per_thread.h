/*
 * Memory that a collector keeps for each thread that calls it. It is not thread-local storage,
 * whose first use in a loaded library allocates, and aborts the process if that fails.
 */
#ifndef CORSCOPE_AGENT_EVENTS_PER_THREAD_H
#define CORSCOPE_AGENT_EVENTS_PER_THREAD_H

#include "shared/platform/os_thread.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum thread_part {
    PART_WAIT,
    PART_PINS,
    PART_EXCEPTIONS,
    PART_LOADING,
    PART_COLLECTION,
    PART_STACKS,
    PART_CONTEXT,
    PART_COMMAND,
    PART_NATIVE_STACKS,
    PART_NATIVE_CONTEXT,
    PART_COUNT
};

/* Only the pages that are touched cost memory. */
enum { THREAD_PART_SIZE = 16 << 10 };

struct per_thread {
    _Atomic pid_t tid; /* zero once the thread has ended */
    struct per_thread *next;
    _Alignas(64) uint8_t parts[PART_COUNT][THREAD_PART_SIZE]; /* zeroed for each new thread */
};

extern pthread_key_t per_thread_key;

/* Returns the calling thread's state, or NULL if it has none yet. Never waits. */
static inline struct per_thread *per_thread_find(void)
{
    return pthread_getspecific(per_thread_key);
}

/* Returns the calling thread's id. Never waits. */
static inline pid_t per_thread_tid(void)
{
    const struct per_thread *state = per_thread_find();
    return state ? state->tid : os_thread_id();
}

/* Creates the state if necessary. Without memory, it counts a lost event and returns NULL. */
struct per_thread *per_thread_get(void);

static inline void *thread_part(struct per_thread *state, enum thread_part part)
{
    return state->parts[part];
}

/* The rest is for the agent's thread. The list only grows until the stop. */
bool per_thread_start(void);
void per_thread_stop(void);
struct per_thread *per_thread_first(void);

/* Zeroes the start of a part, in which an earlier run of its collector may have left something. */
void per_thread_reset(enum thread_part part, size_t size);

#endif
