/*
 * The process that is the debugger. It has to take its breakpoints out whatever ends the command,
 * so it lives in a session of its own, and leaves when its link to the command closes.
 */
#ifndef CORSCOPE_CLI_DEBUGGER_WORKER_H
#define CORSCOPE_CLI_DEBUGGER_WORKER_H

#include <sys/types.h>

/*
 * Returns the command's end of the link, or a negative errno. For a launched process, `gate` is the
 * descriptor of held_command.h; else it is -1.
 */
int worker_start(pid_t target, int gate);

#endif
