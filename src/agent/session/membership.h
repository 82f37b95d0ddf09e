/*
 * Adds clients to the session and removes them, without a gap in what the other clients get.
 * Agent's thread only, apart from the join of a client that launches the process.
 */
#ifndef CORSCOPE_AGENT_SESSION_MEMBERSHIP_H
#define CORSCOPE_AGENT_SESSION_MEMBERSHIP_H

#include "agent/core/client.h"

/* The clients that have joined, and have not left. */
client_set membership_recording(void);

/* Takes over a client whose channel is open. If it cannot join, we tell its CLI why. */
bool membership_join(struct client *client);

/* Ends these clients' recordings, and the session too if no client remains. */
void membership_leave(client_set leaving);

/* Ends a client that has only just joined, with a refusal in place of a recording. */
void membership_give_up(struct client *client, const char *reason);

/* Frees the slots of clients that have left, once no callback or queue refers to them. */
void membership_free_departed(void);

#endif
