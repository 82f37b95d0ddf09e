/*
 * The process that is the debugger. One that dies leaves its target frozen, so it is not the
 * command itself: it lives in a session of its own, and detaches when its link to the command
 * closes.
 */
#ifndef CORSCOPE_DEBUGGER_WORKER_H
#define CORSCOPE_DEBUGGER_WORKER_H

#include <sys/types.h>

/*
 * Returns the command's end of the link, or a negative errno. For a launched process, `gate` is the
 * descriptor of held_command.h; else it is -1.
 */
int worker_start(pid_t target, int gate);

#endif
