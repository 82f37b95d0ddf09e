/*
 * The worker's connection to the debugged process, and the state of that process: running or
 * stopped.
 */
#ifndef CORSCOPE_CLI_DEBUGGER_DEBUGGEE_H
#define CORSCOPE_CLI_DEBUGGER_DEBUGGEE_H

#include "cli/debugger/debug_events.h"
#include "cli/target/debuggable.h"

extern struct debuggee {
    pid_t pid;
    bool launched;
    bool is_physical; /* the user wants backtraces to have the threads' own frames */
    char *executable;
    ICorDebugProcess *process;
    ICorDebugProcess5 *heap;
    unsigned
        continues_owed; /* how many Continue calls we owe: one for each Stop and each debug event */
} debuggee;

/*
 * Loads the debugging library (libmscordbi.so) and starts to attach. It returns at once, and debug
 * events follow. Returns NULL, or a message that says why it failed.
 */
char *debuggee_connect(const struct process *process, const struct runtime_place *place);

/* Stops the process if it is running. Returns false if that fails. */
bool debuggee_stop(void);
void debuggee_resume(void);

/* Takes the next debug event, and counts the Continue that we owe for it. */
bool debuggee_take_event(struct debug_event *event, int timeout_ms);

/* Whether the library has more events queued for this stop: for that thread, or for any if NULL. */
bool debuggee_has_queued(ICorDebugThread *thread);

/* Each throw event stops every thread, so we keep these events off until something needs them. */
void debuggee_report_throws(bool wanted);

bool debuggee_read(uint64_t address, void *to, size_t size);
uint32_t thread_id(ICorDebugThread *thread);

#endif
