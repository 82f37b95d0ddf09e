/* Whether the threads of a process that has been let go have really had their turn. */
#ifndef CORSCOPE_CLI_DEBUGGER_PROGRESS_H
#define CORSCOPE_CLI_DEBUGGER_PROGRESS_H

#include "shared/base/idmap.h"

#include <sys/types.h>

/* Set the pid, and leave the rest zero. Threads that start after the first look do not count. */
struct progress {
    pid_t pid;
    struct idmap first_ticks;
    unsigned good_looks; /* at which each thread was asleep, or had run since the first */
    unsigned idle_looks; /* at which all were asleep */
    uint64_t busiest_ns; /* the most processor time that one has had since the first */
    bool is_suspended;   /* by a signal or a native debugger */
};

enum { PROGRESS_ROUND_MS = 10, PROGRESS_LOOKS = 3 };

void progress_look(struct progress *progress);
void progress_free(struct progress *progress);

#endif
