/*
 * The state that all clients share: the code map, the table of threads and the definitions. We free
 * all of it when the last client leaves, however it leaves.
 */
#ifndef CORSCOPE_AGENT_SESSION_SESSION_H
#define CORSCOPE_AGENT_SESSION_SESSION_H

#include "agent/core/client.h"

#define OUT_OF_RESOURCES "it is out of memory or threads"

/* Call it for the first client. Returns NULL, or why it failed. Do not close it after a failure. */
const char *session_open(void);

/* Makes the collectors write what they hold, and writes a progress record for each client. */
void session_flush(client_set recording);

/* Drops the definitions that nothing refers to any more. Call it just after a flush was sent. */
void session_sweep(void);
bool session_needs_sweep(void);

/* Call it after the last client. If a callback still uses the memory, the next open frees it. */
void session_close(void);

#endif
