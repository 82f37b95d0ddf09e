/*
 * What all clients share while there are any: the code map, the list of threads and the
 * definitions. When the last client leaves, however it leaves, all of it is freed again.
 */
#ifndef CORSCOPE_AGENT_SESSION_SESSION_H
#define CORSCOPE_AGENT_SESSION_SESSION_H

#include "agent/core/client.h"

#define OUT_OF_RESOURCES "it is out of memory or threads"

/* Before the first client starts. Returns NULL, or why not. In that case do not close it. */
const char *session_open(void);

/* Has the collectors write what they hold, and tells the clients how far the process is. */
void session_flush(client_set recording);

/* Drops the definitions that nothing refers to any more. Call it just after a flush was sent. */
void session_sweep(void);
bool session_needs_sweep(void);

/* After the last client has stopped. Memory that a callback still uses is freed by the next open.
 */
void session_close(void);

#endif
