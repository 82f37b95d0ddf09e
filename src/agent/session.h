/*
 * One recording, from the agent's side. A thread of the agent's own sends what the collectors hold
 * ten times a second. When the CLI leaves, that thread stops them, frees all and ends.
 */
#ifndef CORSCOPE_AGENT_SESSION_H
#define CORSCOPE_AGENT_SESSION_H

#include <stdbool.h>

/* After a failure nothing is left running. */
bool session_start(const char *settings);

/* The process is exiting: send the rest, but never hold the exit up for long. */
void session_finish(void);

/* Callbacks do their work between these two, and skip it if the first returns false. */
bool session_enter(void);
void session_leave(void);

#endif
