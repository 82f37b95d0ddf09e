/* A command whose process exists, so that its id is known, but that waits to execute it. */
#ifndef CORSCOPE_CLI_TARGET_HELD_COMMAND_H
#define CORSCOPE_CLI_TARGET_HELD_COMMAND_H

#include <stdbool.h>
#include <sys/types.h>

struct held_command {
    pid_t pid;
    int gate; /* a byte here lets it go, and closing it first makes it exit */
    int outcome;
};

/* Ctrl+C is the debugger's, so the command ignores SIGINT. Returns zero, or a negative errno. */
int held_command_start(struct held_command *command, char *const *arguments, bool shares_input);

/* Closes our gate, and waits for it to be let go. Returns the negative errno of its exec, or zero.
 */
int held_command_outcome(struct held_command *command);

#endif
