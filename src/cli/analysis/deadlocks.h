/* The cycles among a snapshot's threads that wait for one another's locks. */
#ifndef CORSCOPE_CLI_ANALYSIS_DEADLOCKS_H
#define CORSCOPE_CLI_ANALYSIS_DEADLOCKS_H

#include "cli/recording/recording.h"

/* Each wait is for the next one's thread, and the last for the first's. */
struct deadlock {
    struct recorded_lock_owner *waits;
};

/* Returns an array. Each cycle starts at its lowest tid. */
struct deadlock *deadlocks_find(const struct recorded_process *process);
void deadlocks_free(struct deadlock *deadlocks);

static inline const char *lock_kind_name(uint32_t kind)
{
    return kind == LOCK_MONITOR ? "Monitor" : "Lock";
}

#endif
