/* Why a process cannot be attached to. */
#ifndef CORSCOPE_CLI_TARGET_ATTACH_ERROR_H
#define CORSCOPE_CLI_TARGET_ATTACH_ERROR_H

#include "cli/target/diagnostics.h"

#define ATTACH_ERROR_SILENCE "not answering"

/* All zeros means success. */
struct attach_error {
    const char *brief; /* a few words, for `ps` */
    char *message;     /* the cause and the remedy, to follow "cannot attach to PID: " */
    bool is_transient; /* a process that is still starting gives this error too */
};

/*
 * These check the process from outside, without connecting to it. The check for the agent includes
 * the check for diagnostics.
 */
struct attach_error attach_error_for_diagnostics(const struct process *process);
struct attach_error attach_error_for_agent(const struct process *process);
struct attach_error attach_error_for_debugger(const struct process *process);

struct attach_error attach_error_of_absence(void);

/* Explains a negative errno from the diagnostics socket. */
struct attach_error attach_error_in_socket(const struct diagnostics *diagnostics, int error);

enum attach_mechanism { BY_DIAGNOSTICS, BY_AGENT, BY_DEBUGGER };

/*
 * Returns the variable in our environment that would turn this mechanism off in a command that we
 * launch, or NULL.
 */
const char *attach_error_in_own_environment(enum attach_mechanism mechanism);

#endif
