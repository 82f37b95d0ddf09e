/* Resumes the process, and decides at each debug event whether it stays stopped. */
#ifndef CORSCOPE_CLI_DEBUGGER_RUNNING_H
#define CORSCOPE_CLI_DEBUGGER_RUNNING_H

#include "cli/debugger/stepping.h"

enum run_end {
    RUN_STOPPED, /* at a breakpoint, at a step's end, or for another event */
    RUN_INTERRUPTED,
    RUN_ABANDONED, /* the command has gone, or has asked us to detach */
};

/* A signalfd, which is readable when a signal tells the worker to detach. */
extern int worker_signals;

/*
 * Runs until an attached process has reported all its modules, or a launched one is about to call
 * Main.
 */
enum run_end run_to_start(void);

/* These two print where the process stops. */
enum run_end run_on(void);
enum run_end run_step(enum step_kind kind);

#endif
