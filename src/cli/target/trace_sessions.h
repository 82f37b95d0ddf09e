/* The tracer's helper process, which holds the connections to the runtimes. */
#ifndef CORSCOPE_CLI_TARGET_TRACE_SESSIONS_H
#define CORSCOPE_CLI_TARGET_TRACE_SESSIONS_H

#include "cli/target/trace_plan.h"

/*
 * Traces one process or, if `pid` is zero, each runtime that connects to a new port. It writes the
 * messages of trace_relay.h to the socket, and stops the sessions when the CLI shuts its end down.
 */
_Noreturn void trace_sessions_run(const struct trace_plan *plan, pid_t pid, int socket);

#endif
