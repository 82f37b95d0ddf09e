/*
 * A signal does not say whether it was sent to us alone or to our whole process group. The witness
 * is an idle child in that group: if it got the signal too, so did the command.
 */
#ifndef CORSCOPE_CLI_TARGET_GROUP_SIGNAL_DETECTOR_H
#define CORSCOPE_CLI_TARGET_GROUP_SIGNAL_DETECTOR_H

#include <signal.h>
#include <stdbool.h>

struct witness {
    pid_t pid;
    int socket;
};

/* The signals of interest must be blocked. A witness that could not start sees nothing. */
void witness_start(struct witness *witness);
bool witness_saw(const struct witness *witness, int signal);
void witness_stop(struct witness *witness);

#endif
