/* The selected thread and frame, which commands apply to while the process is stopped. */
#ifndef CORSCOPE_CLI_DEBUGGER_SELECTION_H
#define CORSCOPE_CLI_DEBUGGER_SELECTION_H

#include "cli/debugger/frames.h"

extern struct selection {
    ICorDebugThread *thread;  /* NULL before any managed code has run */
    struct frame *own_frames; /* all of the thread's */
    struct frame *frames;     /* those of its backtrace, by their numbers */
    bool is_caller_unknown;   /* that of the last of them */
    bool is_physical;
    size_t frame_index;
    bool was_warned;
    /* Where the next `list` continues. */
    const struct assembly *listed_assembly;
    uint32_t listed_document;
    uint32_t next_line;
} selection;

/* Selects the thread, and its innermost frame that has a source line. */
void selection_set_thread(ICorDebugThread *thread);

/* Numbers the frames as that form of backtrace does. The selected frame stays, if it has it. */
void selection_set_form(bool is_physical);

void selection_set_frame(size_t index);
void selection_list_around(const struct assembly *assembly, struct sequence_point point);

/* Call it before the process runs, which invalidates all frames and values. */
void selection_clear(void);

/* Returns the selected frame, or NULL. */
const struct frame *selected_frame(void);

/* Returns an stb_ds array, sorted by thread_number(). */
ICorDebugThread **threads_list(void);
void threads_free(ICorDebugThread **threads);

/* The main thread is 1, and the others follow in order of appearance. */
unsigned thread_number(ICorDebugThread *thread);

/* Prefers the last selected thread if it is in user code, then any that is, then the first. */
ICorDebugThread *thread_to_show(ICorDebugThread **threads);

#endif
