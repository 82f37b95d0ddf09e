/*
 * Finds the calls of methods that use the runtime's own async support, since .NET 11. They have no
 * state machine. Methods that await one another share a task, which has a list of their
 * continuations, and a *dispatcher* resumes those in turn.
 */
#ifndef CORSCOPE_CLI_DEBUGGER_RUNTIME_ASYNC_H
#define CORSCOPE_CLI_DEBUGGER_RUNTIME_ASYNC_H

#include "cli/debugger/frames.h"

struct dispatch {
    uint64_t task;
    uint64_t next; /* the continuation that follows the running one */
};

/* Takes a thread's own frames, and the index of a dispatcher. */
struct dispatch runtime_async_dispatch(const struct frame *frames, size_t index);

/* Takes a thread's own frames, or a logical backtrace. */
struct runtime_call runtime_call_of(const struct frame *frames, size_t index);

bool frame_is_runtime_async(const struct frame *frame);

/* Warns, once, that breakpoints may not work in this method. Does nothing for other methods. */
void runtime_async_warn(const struct assembly *assembly, uint32_t method);

#endif
