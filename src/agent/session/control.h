/*
 * How a CLI reaches an agent that was attached. The agent can never be unloaded, so it stays, with
 * its thread asleep on a socket. Each connection brings settings and gets one session.
 */
#ifndef CORSCOPE_AGENT_SESSION_CONTROL_H
#define CORSCOPE_AGENT_SESSION_CONTROL_H

#include "shared/base/cursor.h"

/* An address as recording/agent_protocol.h describes it. */
bool control_listen(struct span address);

/* The thread's work. It returns only if the application takes the socket away. */
void control_serve(void);

#endif
