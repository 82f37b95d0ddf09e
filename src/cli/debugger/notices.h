/*
 * The library's callbacks, passed to the worker's own thread. Each leaves the process stopped, and
 * is owed one Continue.
 */
#ifndef CORSCOPE_CLI_DEBUGGER_NOTICES_H
#define CORSCOPE_CLI_DEBUGGER_NOTICES_H

#include "cli/debugger/cordebug.h"

enum notice_kind {
    NOTICE_OTHER,
    NOTICE_BREAKPOINT, /* the subject is a FunctionBreakpoint, as for the next */
    NOTICE_UNBOUND,
    NOTICE_STEP, /* a Stepper; the detail is its reason */
    NOTICE_BREAK,
    NOTICE_THROW,
    NOTICE_UNHANDLED,
    NOTICE_LOAD, /* a Module, as for the next two */
    NOTICE_UNLOAD,
    NOTICE_PDB, /* the text is the PDB, and the detail its size */
    NOTICE_THREAD,
    NOTICE_LOG,
    NOTICE_ERROR, /* the detail is its status */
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

/* Readable when there is one. */
int notices_descriptor(void);

/* False if none came in time. */
bool notice_take(struct notice *notice, int timeout_ms);
void notice_free(struct notice *notice);

#endif
