#ifndef CORSCOPE_CLI_DEBUGGER_DETACH_H
#define CORSCOPE_CLI_DEBUGGER_DETACH_H

#include <stdbool.h>

/*
 * Removes all that we have put in the process, and leaves it stopped where the relay can safely
 * detach. After a crash, the library's other threads may wait for locks that we hold, so the
 * process is not run. Sets `is_clear` once all is out, so that a crash from then on is no loss.
 */
void detach_prepare(bool after_crash, volatile bool *is_clear);

#endif
