/* Chooses the frames that the user sees, in either of the forms of cli/analysis/stack_links.h. */
#ifndef CORSCOPE_CLI_DEBUGGER_BACKTRACE_H
#define CORSCOPE_CLI_DEBUGGER_BACKTRACE_H

#include "cli/debugger/frames.h"

struct backtrace {
    struct frame *frames;   /* for frames_free() */
    bool is_caller_unknown; /* that of the last frame */
};

/* Both take all of a thread's own frames. The logical backtrace begins at `first`. */
struct backtrace backtrace_physical(const struct frame *frames);
struct backtrace backtrace_logical(const struct frame *frames, size_t first);

/* Returns the frames of a thread's backtrace, in the form that the user has asked for. */
struct frame *backtrace_of(ICorDebugThread *thread);

/* As frames_find_users(), but a frame of the user's that awaits needs no line. */
size_t backtrace_find_users(const struct frame *frames, size_t start);

#endif
