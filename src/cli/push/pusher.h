/*
 * Pushes recordings from a separate process with a low priority, so that a slow server never keeps
 * the recorder from reading the agent's data.
 */
#ifndef CORSCOPE_CLI_PUSH_PUSHER_H
#define CORSCOPE_CLI_PUSH_PUSHER_H

#include "cli/push/destination.h"

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* All zeros until it has started. */
struct pusher {
    pid_t pid;
    int socket;
    size_t missed;
};

/* Prints an error if it fails. */
bool pusher_start(struct pusher *pusher, const struct destination *destination);

/* Hands over a finished recording. It never blocks, and the caller still closes the descriptor. */
void pusher_add(struct pusher *pusher, int fd);

/*
 * Waits for at most half a minute. Returns false if anything was not pushed, and the user has then
 * been told.
 */
bool pusher_finish(struct pusher *pusher);

#endif
