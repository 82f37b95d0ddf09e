/* The worker's connection to its process, and whether that runs. */
#ifndef CORSCOPE_CLI_DEBUGGER_DEBUGGEE_H
#define CORSCOPE_CLI_DEBUGGER_DEBUGGEE_H

#include "cli/debugger/notices.h"
#include "cli/target/debuggable.h"

extern struct debuggee {
    pid_t pid;
    bool launched;
    char *executable;
    ICorDebugProcess *process;
    ICorDebugProcess5 *heap;
    unsigned holds; /* each Stop and each notice is owed a Continue */
} debuggee;

/* Loads the debugging library, and returns at once: notices follow. NULL, or why it failed. */
char *debuggee_connect(const struct process *process, const struct runtime_place *place);

/* False if it cannot be stopped. */
bool debuggee_hold(void);
void debuggee_resume(void);

/* As notice_take() does, and counts the hold. */
bool debuggee_take_notice(struct notice *notice, int timeout_ms);

/* More notices of this stop: for that thread, or for any if it is NULL. */
bool debuggee_has_queued(ICorDebugThread *thread);

/* Each throw that is reported stops every thread, so that is off until someone needs it. */
void debuggee_report_throws(bool wanted);

bool debuggee_read(uint64_t address, void *to, size_t size);
uint32_t thread_id(ICorDebugThread *thread);

#endif
