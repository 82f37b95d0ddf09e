/* The thread and the frame that the user is looking at, while the process is stopped. */
#ifndef CORSCOPE_CLI_DEBUGGER_FOCUS_H
#define CORSCOPE_CLI_DEBUGGER_FOCUS_H

#include "cli/debugger/frames.h"

extern struct focus {
    ICorDebugThread *thread; /* NULL before any has run */
    struct frame *frames;
    size_t selected;
    bool was_warned;
    /* What `list` goes on with. */
    const struct assembly *listed_assembly;
    uint32_t listed_document;
    uint32_t next_line;
} focus;

/* Selects the thread's innermost frame that has a line. */
void focus_on(ICorDebugThread *thread);
void focus_select(size_t index);
void focus_list_around(const struct assembly *assembly, struct sequence_point point);

/* Before the process runs. */
void focus_clear(void);

/* NULL if there is none. */
const struct frame *focus_frame(void);

/* An stb_ds array, in order of their numbers. */
ICorDebugThread **threads_list(void);
void threads_free(ICorDebugThread **threads);

/* The main thread is 1, and the others follow in order of appearance. */
unsigned thread_number(ICorDebugThread *thread);

/* The thread in focus last, or else one that is in the user's code, or else the first. */
ICorDebugThread *thread_to_show(ICorDebugThread **threads);

#endif
