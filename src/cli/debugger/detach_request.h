/*
 * Lets a process go without the debugging library, and sees that it stays free.
 *
 * A thread that has an event to send, such as the load of a module, checks that there is a debugger
 * and then waits for the lock on the list of threads, which is held throughout every stop. For some
 * events it does not check again. So after a detach it stops the process once more, and waits for
 * good. The library hangs up as it detaches, and never hears of that.
 */
#ifndef CORSCOPE_CLI_DEBUGGER_DETACH_REQUEST_H
#define CORSCOPE_CLI_DEBUGGER_DETACH_REQUEST_H

#include "cli/debugger/transport.h"

#include <sys/types.h>

/*
 * Takes as long as the process takes to answer. Calls `on_running` when it has been seen to run,
 * which may be more than once, and well before the return. False if it has ended or hung up.
 */
bool detaching_run(struct transport *transport, pid_t pid, void (*on_running)(void));

#endif
