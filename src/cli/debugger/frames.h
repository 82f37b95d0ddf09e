/* The managed frames of a stopped thread, or of suspended calls. They are valid until it runs. */
#ifndef CORSCOPE_CLI_DEBUGGER_FRAMES_H
#define CORSCOPE_CLI_DEBUGGER_FRAMES_H

#include "cli/debugger/assemblies.h"
#include "shared/values/value.h"

struct frame {
    ICorDebugILFrame *il; /* NULL for a state machine that awaits */
    const struct assembly *assembly;
    uint32_t method;
    uint32_t offset;             /* in its IL */
    struct sequence_point point; /* the current or last statement; its line is zero if unknown */
    bool is_at_start;            /* of that statement */
    bool is_hidden;              /* in code that the compiler added */
    bool is_awaiting;            /* the call is on the heap, and not on the thread's stack */
    size_t position;             /* among the thread's own frames, unless it awaits */
    /* For a state machine that awaits. The two differ only in a Debug build of F#. */
    struct value machine;
    struct value holder; /* of its variables */
};

/* Returns an stb_ds array of at most `most` frames, innermost first. */
struct frame *frames_of(ICorDebugThread *thread, size_t most);

/* The same for a list of the continuations of runtime-async methods. */
struct frame *frames_of_continuations(uint64_t first);

void frames_free(struct frame *frames);

/* The copy has its own reference to the runtime's frame. */
struct frame frame_copy(const struct frame *frame);

/* Sets the IL offset, and the line that goes with it. */
void frame_set_offset(struct frame *frame, uint32_t offset);

/* Returns the index of the first frame from `start` on that has a line, or else the length. */
size_t frames_find_users(const struct frame *frames, size_t start);

/*
 * Returns the generic arguments of the method's type, then the method's own. Free the list with
 * type_list_free().
 */
ICorDebugType **frame_type_arguments(const struct frame *frame);

void frame_add_name(const struct frame *frame, struct buffer *out);

#endif
