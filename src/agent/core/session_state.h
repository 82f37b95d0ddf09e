/*
 * A session lasts from the first client's arrival until the last one has left. This is how the
 * application's threads and the agent's thread wait for each other meanwhile.
 */
#ifndef CORSCOPE_AGENT_CORE_SESSION_STATE_H
#define CORSCOPE_AGENT_CORE_SESSION_STATE_H

#include <stdbool.h>
#include <stdint.h>

/* False if the agent was loaded at the process's start, even if clients have attached since. */
extern bool agent_was_attached;

/* The process is exiting: send the rest, but never hold the exit up for long. */
void session_finish(void);
bool session_is_exiting(void);

/* For a last task that is making progress: has an exit wait a little longer. */
void session_hold_exit(void);

/*
 * For when the process may be about to die: waits a moment for all that is known to be sent. Ask
 * first, since an application that lives on is to be held up only now and then.
 */
bool session_may_flush_now(void);
void session_flush_now(void);

/* The rest is for the agent's thread. This one is false if the process is exiting. */
bool session_begin(void);
void session_end(void);
bool session_is_recording(void);

/*
 * Returns early if the process is exiting, or if a thread is waiting in session_flush_now(). In
 * that case the result is not zero, and goes to session_flush_is_done() after the flush.
 */
uint64_t session_sleep(uint64_t until);
void session_flush_is_done(uint64_t request);

#endif
