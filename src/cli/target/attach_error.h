/* Why a process cannot be attached to. */
#ifndef CORSCOPE_CLI_TARGET_ATTACH_ERROR_H
#define CORSCOPE_CLI_TARGET_ATTACH_ERROR_H

#include "cli/target/diagnostics.h"

#define ATTACH_ERROR_SILENCE "not answering"

/* All zeros means that there is none. */
struct attach_error {
    const char *brief; /* a few words, for `ps` */
    char *message;     /* the cause and the remedy, to follow "cannot attach to PID: " */
    bool may_pass;     /* a process that has only just started looks like this too */
};

/* These go by /proc alone. The agent needs all that diagnostics need, and more. */
struct attach_error attach_error_for_diagnostics(const struct process *process);
struct attach_error attach_error_for_agent(const struct process *process);
struct attach_error attach_error_for_debugger(const struct process *process);

struct attach_error attach_error_of_absence(void);

/* For an error of the diagnostics socket. */
struct attach_error attach_error_in_socket(const struct diagnostics *diagnostics, int error);

enum way_in { BY_DIAGNOSTICS, BY_AGENT, BY_DEBUGGER };

/* The variable that would close that way into our children's runtimes. NULL if none. */
const char *attach_error_in_own_environment(enum way_in way);

#endif
