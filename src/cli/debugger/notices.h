/*
 * Turns ICorDebug's callbacks into debug events, and queues them for the worker's main thread. Each
 * event leaves the process stopped until we call Continue for it.
 */
#ifndef CORSCOPE_CLI_DEBUGGER_NOTICES_H
#define CORSCOPE_CLI_DEBUGGER_NOTICES_H

#include "cli/debugger/cordebug.h"

enum notice_kind {
    NOTICE_OTHER,
    NOTICE_BREAKPOINT, /* for this and the next, the subject is an ICorDebugFunctionBreakpoint */
    NOTICE_UNBOUND,
    NOTICE_STEP, /* the subject is an ICorDebugStepper, and the detail is the reason */
    NOTICE_BREAK,
    NOTICE_THROW,
    NOTICE_UNHANDLED,
    NOTICE_LOAD, /* for this and the next two, the subject is an ICorDebugModule */
    NOTICE_UNLOAD,
    NOTICE_PDB, /* the text is the PDB, and the detail its size */
    NOTICE_THREAD,
    NOTICE_LOG,
    NOTICE_ERROR, /* the detail is the HRESULT */
};

struct notice {
    enum notice_kind kind;
    ICorDebugThread *thread;
    void *subject;
    uint32_t detail;
    char *text;
};

/* Returns the handler for SetManagedHandler, or NULL. */
void *notices_open(void);

/* Returns a descriptor that is readable while an event is queued. */
int notices_descriptor(void);

/* Returns false if no event came in time. */
bool notice_take(struct notice *notice, int timeout_ms);
void notice_free(struct notice *notice);

#endif
