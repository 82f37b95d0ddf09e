/* A stopped thread's managed frames. They stay valid until the process runs. */
#ifndef CORSCOPE_CLI_DEBUGGER_FRAMES_H
#define CORSCOPE_CLI_DEBUGGER_FRAMES_H

#include "cli/debugger/assemblies.h"

struct frame {
    ICorDebugILFrame *il;
    const struct assembly *assembly;
    uint32_t method;
    uint32_t offset;             /* in its IL */
    struct sequence_point point; /* the current or last statement; its line is zero if unknown */
    bool is_at_start;            /* of that statement */
    bool is_hidden;              /* in code that the compiler added */
};

/* Returns an stb_ds array of at most `most` frames, innermost first. */
struct frame *frames_of(ICorDebugThread *thread, size_t most);
void frames_free(struct frame *frames);

/* Returns the index of the first frame from `start` on that has a line, or else the length. */
size_t frames_find_users(const struct frame *frames, size_t start);

/*
 * Returns the generic arguments of the method's type, then the method's own. Free the list with
 * type_list_free().
 */
ICorDebugType **frame_type_arguments(const struct frame *frame);

void frame_add_name(const struct frame *frame, struct buffer *out);

#endif
