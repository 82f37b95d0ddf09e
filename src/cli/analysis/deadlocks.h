/* Finds the cycles of threads in a thread dump that wait for each other's locks. */
#ifndef CORSCOPE_CLI_ANALYSIS_DEADLOCKS_H
#define CORSCOPE_CLI_ANALYSIS_DEADLOCKS_H

#include "cli/recording/recording.h"

/* The owner in each wait is the waiter in the next one, and the last owner is the first waiter. */
struct deadlock {
    struct recorded_lock_owner *waits;
};

/* Returns an stb_ds array. Each cycle starts with the thread that has the lowest tid. */
struct deadlock *deadlocks_find(const struct recorded_process *process);
void deadlocks_free(struct deadlock *deadlocks);

static inline const char *lock_kind_name(uint32_t kind)
{
    return kind == LOCK_MONITOR ? "Monitor" : "Lock";
}

#endif
