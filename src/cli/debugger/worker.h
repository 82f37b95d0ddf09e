/*
 * The worker is the process that does the debugging. It must remove its breakpoints however the
 * command ends, so it runs in its own session, and detaches when its link to the command closes.
 */
#ifndef CORSCOPE_CLI_DEBUGGER_WORKER_H
#define CORSCOPE_CLI_DEBUGGER_WORKER_H

#include <stdbool.h>
#include <sys/types.h>

/*
 * Starts the worker. Returns the command's end of the link, or a negative errno. For a launched
 * process, `gate` is the descriptor from held_command.h; otherwise it is -1.
 */
int worker_start(pid_t target, int gate, bool is_physical);

#endif
