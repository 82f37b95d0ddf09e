/*
 * Lets the application's threads and the agent's thread wait for each other during a session. A
 * session lasts from the first client's arrival until the last one has left.
 */
#ifndef CORSCOPE_AGENT_CORE_SESSION_STATE_H
#define CORSCOPE_AGENT_CORE_SESSION_STATE_H

#include <stdbool.h>
#include <stdint.h>

/* False if the agent was loaded at the process's start, even if clients have attached since. */
extern bool agent_was_attached;

/* Call it as the process exits. It waits a limited time for the agent to send its last records. */
void session_finish(void);
bool session_is_exiting(void);

/* A final task that is making progress calls this to make the exit wait a little longer. */
void session_hold_exit(void);

/*
 * If the process may be about to die, session_flush_now() waits briefly for the agent to send what
 * it has. Call session_may_flush_now() first, which limits how often a surviving application is
 * delayed.
 */
bool session_may_flush_now(void);
void session_flush_now(void);

/* The rest is for the agent's thread. session_begin() fails if the process is exiting. */
bool session_begin(void);
void session_end(void);
bool session_is_recording(void);

/*
 * Returns early if the process is exiting, or if a thread is waiting in session_flush_now(). In the
 * second case it returns a request's number, which you pass to session_flush_is_done() after
 * flushing.
 */
uint64_t session_sleep(uint64_t until);
void session_flush_is_done(uint64_t request);

#endif
