/*
 * The process that holds the runtime's pipes, and passes messages between them and the debugging
 * library. It loads nothing of the runtime's, so it can detach whatever has become of the worker.
 * It then has the last word to the command.
 */
#ifndef CORSCOPE_CLI_DEBUGGER_RELAY_H
#define CORSCOPE_CLI_DEBUGGER_RELAY_H

#include "cli/debugger/link.h"

#include <sys/types.h>

/*
 * `pipes` is as transport_connect() takes it. Sets TMPDIR, under which the library looks for the
 * pipes, to a folder of the relay's. Returns zero or a negative errno.
 */
int relay_start(pid_t target, const char *pipes);

/* Says how the worker is ending: to the relay if there is one, or else to the command. */
void relay_send_last(enum link_kind last);

#endif
