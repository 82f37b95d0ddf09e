/* Why a process cannot be attached to. */
#ifndef CORSCOPE_TARGET_OBSTACLE_H
#define CORSCOPE_TARGET_OBSTACLE_H

#include "target/diagnostics.h"

/* All zeros means that there is none. */
struct obstacle {
    const char *brief; /* a few words, for `ps` */
    char *message;     /* the cause and the remedy, to follow "cannot attach to PID: " */
    bool may_pass;     /* a process that has only just started looks like this too */
};

/* From /proc alone. */
struct obstacle obstacle_in_process(const struct process *process);

/* For an error of the diagnostics socket. */
struct obstacle obstacle_in_socket(const struct diagnostics *diagnostics, int error);

/* The variable that stops a runtime from loading any profiler, or NULL. */
const char *obstacle_in_environment(const struct process *process);

#endif
