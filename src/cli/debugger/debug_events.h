/*
 * Turns ICorDebug's callbacks into debug events, and queues them for the worker's main thread. Each
 * event leaves the process stopped until we call Continue for it.
 */
#ifndef CORSCOPE_CLI_DEBUGGER_DEBUG_EVENTS_H
#define CORSCOPE_CLI_DEBUGGER_DEBUG_EVENTS_H

#include "cli/debugger/cordebug.h"

enum debug_event_kind {
    DEBUG_EVENT_OTHER,
    DEBUG_EVENT_BREAKPOINT, /* for this and the next, the subject is an ICorDebugFunctionBreakpoint
                             */
    DEBUG_EVENT_UNBOUND,
    DEBUG_EVENT_STEP, /* the subject is an ICorDebugStepper, and the detail is the reason */
    DEBUG_EVENT_BREAK,
    DEBUG_EVENT_THROW,
    DEBUG_EVENT_UNHANDLED,
    DEBUG_EVENT_LOAD, /* for this and the next two, the subject is an ICorDebugModule */
    DEBUG_EVENT_UNLOAD,
    DEBUG_EVENT_PDB, /* the text is the PDB, and the detail its size */
    DEBUG_EVENT_THREAD,
    DEBUG_EVENT_LOG,
    DEBUG_EVENT_ERROR, /* the detail is the HRESULT */
};

struct debug_event {
    enum debug_event_kind kind;
    ICorDebugThread *thread;
    void *subject;
    uint32_t detail;
    char *text;
};

/* Returns the handler for SetManagedHandler, or NULL. */
void *debug_events_open(void);

/* Returns a descriptor that is readable while an event is queued. */
int debug_events_descriptor(void);

/* Returns false if no event came in time. */
bool debug_event_take(struct debug_event *event, int timeout_ms);
void debug_event_free(struct debug_event *event);

#endif
