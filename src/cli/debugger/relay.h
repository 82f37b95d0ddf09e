/*
 * The relay is a process that holds the runtime's debug pipes, and forwards messages between them
 * and the debugging library in the worker. It loads none of the runtime's code, so it can still
 * detach if the worker crashes, hangs or is killed. It sends the final message to the command.
 */
#ifndef CORSCOPE_CLI_DEBUGGER_RELAY_H
#define CORSCOPE_CLI_DEBUGGER_RELAY_H

#include "cli/debugger/link.h"

#include <sys/types.h>

/*
 * `pipes` is as for transport_connect(). The library looks for the pipes under TMPDIR, so this
 * points TMPDIR at the relay's own folder. Returns zero or a negative errno.
 */
int relay_start(pid_t target, const char *pipes);

/* Reports how the worker is ending: to the relay if there is one, and otherwise to the command. */
void relay_send_last(enum link_kind last);

#endif
