/*
 * The socket on which CLIs reach the agent. The agent can never be unloaded, so between sessions
 * its thread sleeps on this socket. Each CLI that connects sends its settings, and becomes a
 * client.
 */
#ifndef CORSCOPE_AGENT_SESSION_CONTROL_H
#define CORSCOPE_AGENT_SESSION_CONTROL_H

#include "shared/base/cursor.h"
#include "shared/format/agent_protocol.h"

/* `address` is a path, or else an abstract name. */
bool control_listen(struct span address);

/* For an agent that was loaded at the process's start: listens where a CLI will look for it. */
void control_listen_as(enum agent_role role);

bool control_is_listening(void);
void control_close(void);

/*
 * Agent's thread only. Waits up to the timeout, or for ever if that is -1, and then serves the
 * callers whose request is complete. A caller that sends nothing delays nobody.
 */
void control_serve(int timeout_ms);

#endif
