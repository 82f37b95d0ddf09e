/* Cuts a recording that goes on for good into parts. Agent's thread only. */
#ifndef CORSCOPE_AGENT_SESSION_PARTS_H
#define CORSCOPE_AGENT_SESSION_PARTS_H

#include "agent/core/client.h"

/* Before the client's first record. It does nothing unless the settings ask for parts. */
void parts_start(struct client *client);

/* These surround each regular flush and its sending. The second returns whether it cut one. */
void parts_before_flush(client_set set);
bool parts_after_flush(client_set set);

#endif
