/* Brings the debugged process into a state from which it is safe to detach. */
#ifndef CORSCOPE_CLI_DEBUGGER_DETACH_H
#define CORSCOPE_CLI_DEBUGGER_DETACH_H

#include <stdbool.h>

/*
 * Removes our breakpoints, steppers and settings, and leaves the process stopped at a point where
 * the relay can safely detach. If the worker has crashed, the library's other threads may be
 * waiting for locks that we hold, so we do not run the process again. Sets `*is_clear` once
 * everything is removed, after which a crash of the worker does no harm.
 */
void detach_prepare(bool after_crash, volatile bool *is_clear);

#endif
