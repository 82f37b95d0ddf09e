/* The latest observation of each thread, for a collector that looks at them again and again. */
#ifndef CORSCOPE_AGENT_SAMPLING_OBSERVED_THREADS_H
#define CORSCOPE_AGENT_SAMPLING_OBSERVED_THREADS_H

#include "agent/sampling/waiting.h"

/* All zeros is an empty one. */
struct observed_threads {
    struct observed_thread {
        uint32_t serial;
        struct thread_observation seen;
    } * by_slot;
    uint32_t slots_used;
    struct buffer listing;
};

/* Returns false if memory has run out. A second call does nothing. */
bool observed_threads_reserve(struct observed_threads *threads);
void observed_threads_free(struct observed_threads *threads);

/*
 * Calls waiting_observe() for every thread, and returns how many there are. The list is valid until
 * the next call.
 */
size_t observed_threads_update(struct observed_threads *threads, bool may_defer,
                               const struct thread_listing **listed);

#endif
