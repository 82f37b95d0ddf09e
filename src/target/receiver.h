/* Listens for the agents of a launched command and its descendants, and records what they send. */
#ifndef CORSCOPE_TARGET_RECEIVER_H
#define CORSCOPE_TARGET_RECEIVER_H

#include "recording/annotator.h"
#include "recording/writer.h"

struct agent_connection;

struct receiver {
    int listener;
    char socket_name[48];
    char token[33];
    struct writer *writer;
    struct agent_connection *agents;
    struct symbol_cache *symbols;
    struct lost_agent {
        uint32_t stream;
        uint64_t time;
    } * lost; /* those that went without saying that they had sent everything */
};

/* Returns zero or a negative errno. */
int receiver_open(struct receiver *receiver, struct writer *writer);

/* Serves the agents until `fd` is readable (true), the deadline passes or the writer fails. */
bool receiver_serve(struct receiver *receiver, int fd, uint64_t deadline);

/*
 * Asks the remaining agents to send the rest and go quiet, waits briefly for that, and closes.
 * Ctrl+C is the usual way to stop, but gives an agent no notice. If `interrupted`, processes that
 * have just gone therefore count as stopped by the user, not as crashed.
 */
void receiver_close(struct receiver *receiver, bool interrupted);

#endif
