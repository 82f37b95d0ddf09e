/*
 * A starting runtime looks for two semaphores named after its process. If they are there, it posts
 * the first and waits on the second, and a debugger can attach before any managed code has run.
 */
#ifndef CORSCOPE_CLI_TARGET_START_UP_HOLD_H
#define CORSCOPE_CLI_TARGET_START_UP_HOLD_H

#include <semaphore.h>
#include <stdbool.h>
#include <sys/types.h>

/* All zeros holds nothing. */
struct start_up_hold {
    char names[2][32];
    sem_t *semaphores[2];
};

/* Before the process executes its program. False, with errno set, if it fails. */
bool start_up_hold_prepare(struct start_up_hold *hold, pid_t pid);

/* Whether the runtime has arrived. */
bool start_up_hold_await(struct start_up_hold *hold, unsigned timeout_ms);

/* It may be called again, and from another thread. */
void start_up_hold_release(const struct start_up_hold *hold);

#endif
