/*
 * Pushes recordings from a process of its own, at a low priority. Whatever the server does, the
 * recorder goes on reading from the agent.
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

/* Says why if it fails. */
bool pusher_start(struct pusher *pusher, const struct destination *destination);

/* A finished recording. Never waits, and the descriptor stays the caller's. */
void pusher_add(struct pusher *pusher, int fd);

/* Waits half a minute at most. False if anything was not pushed, which has then been said. */
bool pusher_finish(struct pusher *pusher);

#endif
