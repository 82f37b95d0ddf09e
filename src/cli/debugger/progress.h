/* Checks whether the threads of a resumed process have really had a chance to run. */
#ifndef CORSCOPE_CLI_DEBUGGER_PROGRESS_H
#define CORSCOPE_CLI_DEBUGGER_PROGRESS_H

#include "shared/base/idmap.h"

#include <sys/types.h>

/* Set the pid, and leave the rest zero. We ignore threads that start after the first check. */
struct progress {
    pid_t pid;
    struct idmap first_ticks;
    unsigned good_checks; /* checks at which every thread was asleep or had run since the first */
    unsigned idle_checks; /* checks at which all threads were asleep */
    uint64_t busiest_ns;  /* the most CPU time that any thread has used since the first check */
    bool is_suspended;    /* by a signal or a native debugger */
};

enum { PROGRESS_ROUND_MS = 10, PROGRESS_CHECKS = 3 };

void progress_check(struct progress *progress);
void progress_free(struct progress *progress);

#endif
