#ifndef CORSCOPE_DEBUGGER_LEAVING_H
#define CORSCOPE_DEBUGGER_LEAVING_H

#include <stdbool.h>

/*
 * Removes all that we have put in the process, and lets it go. False after saying why not. After a
 * crash, the library's other threads may wait for locks that we hold, so the process is not run.
 */
bool leaving_detach(bool after_crash);

#endif
