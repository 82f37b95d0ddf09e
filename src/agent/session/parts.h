/* Cuts a continuous recording into parts. Agent's thread only. */
#ifndef CORSCOPE_AGENT_SESSION_PARTS_H
#define CORSCOPE_AGENT_SESSION_PARTS_H

#include "agent/core/client.h"

/* Call it before the client's first record. It does nothing unless the settings ask for parts. */
void parts_start(struct client *client);

/*
 * Call these before and after each regular flush and send. The second tells whether a part ended.
 */
void parts_before_flush(client_set set);
bool parts_after_flush(client_set set);

#endif
