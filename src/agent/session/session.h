/*
 * One recording, from the agent's side. The agent's thread sends what the collectors hold ten times
 * a second. When the CLI leaves, however it leaves, that thread stops them and frees all.
 */
#ifndef CORSCOPE_AGENT_SESSION_SESSION_H
#define CORSCOPE_AGENT_SESSION_SESSION_H

#include "agent/core/callback_guard.h"
#include "shared/platform/linux/own_socket.h"

/* At the process's start: opens the channel and starts the thread. A failure leaves nothing. */
bool session_launch(const char *settings);

/*
 * In a running process, on the agent's thread: records until the CLI leaves, calling `meanwhile`
 * now and then. Returns false, and leaves `client` open, if no session can begin now.
 */
bool session_run(struct own_socket client, const char *settings, void (*meanwhile)(void));

/* The process is exiting: send the rest, but never hold the exit up for long. */
void session_finish(void);

/*
 * For when the process may be about to die: waits a moment for all that is known to be sent. Ask
 * first, since an application that lives on is to be held up only now and then.
 */
bool session_may_flush_now(void);
void session_flush_now(void);

/* For a last task that is making progress: has an exit wait a little longer. */
void session_hold_exit(void);

bool session_is_exiting(void);

/* False if the agent was loaded at the process's start. */
bool session_is_attached(void);

#endif
