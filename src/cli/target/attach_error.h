/* Why a process cannot be attached to. */
#ifndef CORSCOPE_CLI_TARGET_ATTACH_ERROR_H
#define CORSCOPE_CLI_TARGET_ATTACH_ERROR_H

#include "cli/target/diagnostics.h"

#define OBSTACLE_SILENCE "not answering"

/* All zeros means that there is none. */
struct obstacle {
    const char *brief; /* a few words, for `ps` */
    char *message;     /* the cause and the remedy, to follow "cannot attach to PID: " */
    bool may_pass;     /* a process that has only just started looks like this too */
};

/* These go by /proc alone. The agent needs all that diagnostics need, and more. */
struct obstacle obstacle_to_diagnostics(const struct process *process);
struct obstacle obstacle_to_agent(const struct process *process);
struct obstacle obstacle_to_debugger(const struct process *process);

struct obstacle obstacle_of_absence(void);

/* For an error of the diagnostics socket. */
struct obstacle obstacle_in_socket(const struct diagnostics *diagnostics, int error);

enum way_in { BY_DIAGNOSTICS, BY_AGENT, BY_DEBUGGER };

/* The variable that would close that way into our children's runtimes. NULL if none. */
const char *obstacle_in_own_environment(enum way_in way);

#endif
