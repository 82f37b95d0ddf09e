/* Letting the process run, and deciding at each notice whether it stays stopped. */
#ifndef CORSCOPE_CLI_DEBUGGER_RUNNING_H
#define CORSCOPE_CLI_DEBUGGER_RUNNING_H

#include "cli/debugger/stepping.h"

enum run_end {
    RUN_STOPPED, /* where it was meant to */
    RUN_INTERRUPTED,
    RUN_ABANDONED, /* the command has gone, or wants us to leave */
};

/* Readable when a signal tells the worker to leave. */
extern int worker_signals;

/* Until an attached process has told of all its modules, or a launched one is about to call Main.
 */
enum run_end run_to_start(void);

/* These two print where it stops. */
enum run_end run_on(void);
enum run_end run_step(enum step_kind kind);

#endif
