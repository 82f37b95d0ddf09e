/*
 * One recording, from the agent's side. The agent's thread sends what the collectors hold ten times
 * a second. When the CLI leaves, however it leaves, that thread stops them and frees all.
 */
#ifndef CORSCOPE_AGENT_SESSION_H
#define CORSCOPE_AGENT_SESSION_H

#include "agent/own_socket.h"

/* At the process's start: connects to the CLI and starts the thread. A failure leaves nothing. */
bool session_launch(const char *settings);

/*
 * In a running process, on the agent's thread: records until the CLI leaves, calling `meanwhile`
 * now and then. Returns false, and leaves `client` open, if no session can begin now.
 */
bool session_run(struct own_socket client, const char *settings, void (*meanwhile)(void));

/* The process is exiting: send the rest, but never hold the exit up for long. */
void session_finish(void);

/* Callbacks do their work between these two, and skip it if the first returns false. */
bool session_enter(void);
void session_leave(void);

#endif
