/* The managed frames of a stopped thread, or of suspended calls. They are valid until it runs. */
#ifndef CORSCOPE_CLI_DEBUGGER_FRAMES_H
#define CORSCOPE_CLI_DEBUGGER_FRAMES_H

#include "cli/debugger/assemblies.h"
#include "shared/image/async_methods.h"
#include "shared/values/value.h"

/* A call of a runtime-async method keeps these across its awaits. See runtime_async.h. */
struct runtime_call {
    uint64_t task; /* zero until the call or one of its callers has been suspended */
    size_t depth;  /* from the end of that task's list */
};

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
    struct runtime_call call;    /* set only in a logical backtrace */
    /* For a state machine that awaits. The two differ only in a Debug build of F#. */
    struct value machine;
    struct value holder; /* of its variables */
};

/* Returns an stb_ds array of at most `most` frames, innermost first. */
struct frame *frames_of(ICorDebugThread *thread, size_t most);

/* The same for a list of the continuations of runtime-async methods. */
struct frame *frames_of_continuations(uint64_t first);

void frames_free(struct frame *frames);

static inline enum async_role frame_role(const struct frame *frame)
{
    return async_role_of(&frame->assembly->metadata, frame->method);
}

/* The copy has its own reference to the runtime's frame. */
struct frame frame_copy(const struct frame *frame);

/* Sets the IL offset, and the line that goes with it. */
void frame_set_offset(struct frame *frame, uint32_t offset);

/* Returns the index of the first frame from `start` on that has a line, or else the length. */
size_t frames_find_users(const struct frame *frames, size_t start);

/*
 * A catch or finally block has a frame of its own, above the code that threw. Returns the index of
 * its method's frame, or `index` for any other frame.
 */
size_t frames_find_parent(const struct frame *frames, size_t index);

/*
 * Returns the generic arguments of the method's type, then the method's own. Free the list with
 * type_list_free().
 */
ICorDebugType **frame_type_arguments(const struct frame *frame);

void frame_add_name(const struct frame *frame, struct buffer *out);

#endif
