/*
 * Detaches from a process without the debugging library, and makes sure that the process keeps
 * running.
 *
 * A thread that has an event to send, such as a module load, checks that a debugger is attached and
 * then waits for the thread store lock, which is held throughout every stop. For some events it
 * does not check again. So after a detach it can stop the process once more, and wait forever. The
 * library closes its connection as it detaches and would never notice, so we send the request
 * ourselves and keep listening.
 */
#ifndef CORSCOPE_CLI_DEBUGGER_DETACH_REQUEST_H
#define CORSCOPE_CLI_DEBUGGER_DETACH_REQUEST_H

#include "cli/debugger/transport.h"

#include <sys/types.h>

/*
 * Blocks for as long as the process takes to answer. Calls `on_running` once it has seen the
 * process run, possibly more than once and long before it returns. Returns false if the process has
 * ended or closed the connection.
 */
bool detach_request_run(struct transport *transport, pid_t pid, void (*on_running)(void));

#endif
