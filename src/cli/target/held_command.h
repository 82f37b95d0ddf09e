/*
 * Forks a command's process and holds it before the exec, so that the debugger knows its pid in
 * time to prepare.
 */
#ifndef CORSCOPE_CLI_TARGET_HELD_COMMAND_H
#define CORSCOPE_CLI_TARGET_HELD_COMMAND_H

#include <stdbool.h>
#include <sys/types.h>

struct held_command {
    pid_t pid;
    int gate; /* write a byte here to start the command; if it is closed first, the child exits */
    int outcome;
};

/* The debugger handles Ctrl+C, so the command ignores SIGINT. Returns zero or a negative errno. */
int held_command_start(struct held_command *command, char *const *arguments, bool shares_input);

/*
 * Closes our copy of `gate`, and waits until another process starts the command. Returns zero, or
 * the negative errno of the exec.
 */
int held_command_outcome(struct held_command *command);

#endif
