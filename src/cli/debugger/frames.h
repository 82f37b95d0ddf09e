/* A stopped thread's managed frames. They are good until the process runs. */
#ifndef CORSCOPE_CLI_DEBUGGER_FRAMES_H
#define CORSCOPE_CLI_DEBUGGER_FRAMES_H

#include "cli/debugger/assemblies.h"

struct frame {
    ICorDebugILFrame *il;
    const struct assembly *assembly;
    uint32_t method;
    uint32_t offset;             /* in its IL */
    struct sequence_point point; /* the statement that it is in or after; no line if not known */
    bool is_at_start;            /* of that statement */
    bool is_hidden;              /* in code that the compiler added */
};

/* An stb_ds array, innermost first, of at most so many. */
struct frame *frames_of(ICorDebugThread *thread, size_t most);
void frames_free(struct frame *frames);

/* The first from `start` on that has a line, or else the count. */
size_t frames_find_users(const struct frame *frames, size_t start);

/* Those of its type, and then its own. Free it with type_list_free(). */
ICorDebugType **frame_type_arguments(const struct frame *frame);

void frame_add_name(const struct frame *frame, struct buffer *out);

#endif
