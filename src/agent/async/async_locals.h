/*
 * Reads the AsyncLocal values of a thread's execution context. They flow into all work that a
 * request starts, including work that nothing awaits. Signal-safe.
 */
#ifndef CORSCOPE_AGENT_ASYNC_ASYNC_LOCALS_H
#define CORSCOPE_AGENT_ASYNC_ASYNC_LOCALS_H

#include "agent/async/heap_reader.h"

struct async_locals {
    ObjectID activity; /* Activity.Current */
    /* Only if the application uses IHttpContextAccessor. It is emptied when the request ends. */
    uintptr_t http_context_field;
};

struct async_locals async_locals_in(struct heap_reader *reader, ObjectID execution_context);

/* `runs_task` says that the thread is running a task, and so surely has a managed Thread object. */
struct async_locals async_locals_of(struct heap_reader *reader, ThreadID thread, bool runs_task);

/* A cheaper way for the calling thread itself, while it keeps the collector from running. */
ObjectID async_locals_own_activity(struct heap_reader *reader, ThreadID thread);

#endif
