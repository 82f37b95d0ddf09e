/*
 * The agent's thread. While there are clients, it sends what the collectors hold ten times a
 * second. Otherwise it sleeps until a CLI calls.
 */
#ifndef CORSCOPE_AGENT_SESSION_AGENT_THREAD_H
#define CORSCOPE_AGENT_SESSION_AGENT_THREAD_H

#include "shared/format/agent_protocol.h"

/* Starts it with the process, for a first client. On failure, nothing keeps running. */
bool agent_thread_start_at_launch(const char *settings, enum agent_role role);

/* Starts it in a running process. The control socket must already be listening. */
bool agent_thread_start_after_attach(void);

#endif
