/*
 * Holds a runtime at start-up. A starting runtime looks for two semaphores named after its process.
 * If they exist, it posts the first and waits on the second, so a debugger can attach before any
 * managed code has run.
 */
#ifndef CORSCOPE_CLI_TARGET_START_UP_HOLD_H
#define CORSCOPE_CLI_TARGET_START_UP_HOLD_H

#include <semaphore.h>
#include <stdbool.h>
#include <sys/types.h>

/* All zeros is valid, and holds no process. */
struct start_up_hold {
    char names[2][32];
    sem_t *semaphores[2];
};

/* Call it before the process executes its program. Returns false, with errno set, on failure. */
bool start_up_hold_prepare(struct start_up_hold *hold, pid_t pid);

/* Returns whether the runtime reached the hold within the timeout. */
bool start_up_hold_await(struct start_up_hold *hold, unsigned timeout_ms);

/* Lets the runtime continue. It is safe to call this more than once, and from another thread. */
void start_up_hold_release(const struct start_up_hold *hold);

#endif
