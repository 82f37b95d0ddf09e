/* Runs a command as a shell would, with our streams, signal settings and process group. */
#ifndef CORSCOPE_CLI_TARGET_COMMAND_H
#define CORSCOPE_CLI_TARGET_COMMAND_H

#include "cli/target/group_signal_detector.h"

struct command {
    pid_t pid;
    int events; /* readable when there is something for command_handle_event() */
    struct group_signal_detector detector;
    bool exited;
    int wait_status;
    int status; /* as a shell gives it: the exit code, or 128 plus the signal */
};

/* Returns zero, or the negative errno that kept it from running. */
int command_start(struct command *command, char *const *arguments);

void command_explain_failure(const char *program, int error);

/* Converts a status from waitpid() to the number that a shell would report. */
int command_status(int wait_status);

/* Waits for a signal. It forwards the signal to the command, or records the command's exit. */
void command_handle_event(struct command *command);

/* Waits for the exit. Signals stay blocked, so that a late Ctrl+C cannot spoil the recording. */
void command_wait(struct command *command);

#endif
