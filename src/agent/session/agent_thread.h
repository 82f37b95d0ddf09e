/*
 * The agent's thread. While there are clients, it sends what the collectors hold ten times a
 * second. Otherwise it sleeps until a CLI calls.
 */
#ifndef CORSCOPE_AGENT_SESSION_AGENT_THREAD_H
#define CORSCOPE_AGENT_SESSION_AGENT_THREAD_H

#include "shared/format/agent_protocol.h"

/* At the process's start, with its first client. A failure leaves nothing. */
bool agent_thread_start_at_launch(const char *settings, enum agent_role role);

/* In a running process, once the control socket is listening. */
bool agent_thread_start_after_attach(void);

#endif
