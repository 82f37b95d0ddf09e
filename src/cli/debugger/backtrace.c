#include "cli/debugger/backtrace.h"

#include "cli/analysis/async_plumbing.h"
#include "cli/debugger/await_chain.h"
#include "cli/debugger/debuggee.h"
#include "cli/debugger/runtime_async.h"
#include "cli/support/memory.h"
#include "shared/image/async_methods.h"
#include "shared/image/state_machine.h"
#include "shared/naming/declared.h"

/*
 * We hide the stub and the builder that start an async method, or one call would show as four
 * frames.
 */
static bool is_glue(const struct frame *frame)
{
    const struct metadata *metadata = &frame->assembly->metadata;
    struct span name = metadata_method_name(metadata, frame->method);
    struct metadata_type type =
        metadata_type(metadata, metadata_method_owner(metadata, frame->method));
    return span_is(name, "<Main>") || state_machine_of(metadata, frame->method) ||
           (span_is(name, "Start") && span_is(type.namespace, "System.Runtime.CompilerServices"));
}

/* Keep glue if no user frame is above it: a Main that waits for its task has no other frame. */
static bool is_needless_glue(const struct frame *frames, size_t index)
{
    return is_glue(&frames[index]) && frames_find_users(frames, 0) < index;
}

struct backtrace backtrace_physical(const struct frame *frames)
{
    struct backtrace shown = {0};
    for (size_t i = 0; i < arrlenu(frames); i++) {
        if (!is_needless_glue(frames, i))
            arrput(shown.frames, frame_copy(&frames[i]));
    }
    return shown;
}

static char *declared_name(const struct frame *frame)
{
    struct buffer name = {0};
    declared_method(&frame->assembly->metadata, frame->method, &name);
    return buffer_take(&name);
}

static enum async_part part_of(const struct frame *frame)
{
    char *name = declared_name(frame);
    enum async_part part = async_part_of_method(name);
    free(name);
    return part;
}

static bool is_main(const struct frame *frame)
{
    char *name = declared_name(frame);
    bool found = async_method_is_main(name);
    free(name);
    return found;
}

/* An async iterator's body is started by another method of its own machine. */
static bool is_stub_of(const struct frame *frame, const struct frame *body)
{
    if (frame->assembly != body->assembly || !async_role_is_machine(frame_role(body)))
        return false;
    const struct metadata *metadata = &frame->assembly->metadata;
    uint32_t machine = metadata_method_owner(metadata, body->method);
    return state_machine_of(metadata, frame->method) == machine ||
           (frame->method != body->method &&
            metadata_method_owner(metadata, frame->method) == machine);
}

/* We keep the first frame whatever it is, since that is where the thread has stopped. */
static void add_unless_plumbing(struct backtrace *shown, const struct frame *frame)
{
    if (!shown->frames ||
        (part_of(frame) != PART_PLUMBING && !is_stub_of(frame, &arrlast(shown->frames))))
        arrput(shown->frames, frame_copy(frame));
}

/*
 * Returns the number of frames up to the work that the thread pool runs, or zero if there is none.
 */
static size_t count_to_pool(const struct frame *frames)
{
    size_t count = 0;
    for (size_t i = 0; i < arrlenu(frames); i++) {
        enum async_part part = part_of(&frames[i]);
        if (part == PART_POOL_DISPATCH)
            return count;
        count = part == PART_WORK ? i + 1 : count;
    }
    return 0;
}

struct backtrace backtrace_logical(const struct frame *frames, size_t first)
{
    struct backtrace shown = {0};
    struct await_chain chain = {0};
    size_t of_work = count_to_pool(frames);
    bool is_resumed = false;
    size_t shown_of_work = 0;
    for (size_t i = first; i < arrlenu(frames) && !is_resumed; i++) {
        struct frame frame = frames[i];
        frame.call = runtime_call_of(frames, i);
        if (i == first || !is_needless_glue(frames, i))
            add_unless_plumbing(&shown, &frame);
        shown_of_work = i < of_work ? arrlenu(shown.frames) : shown_of_work;
        i = frames_find_parent(frames, i);
        is_resumed = await_chain_follow(&chain, frames, i);
    }
    while (!is_resumed && shown_of_work && arrlenu(shown.frames) > shown_of_work)
        com_release(arrpop(shown.frames).il);
    for (size_t i = 0; i < arrlenu(chain.callers); i++)
        add_unless_plumbing(&shown, &chain.callers[i]);
    frames_free(chain.callers);
    shown.is_caller_unknown =
        (is_resumed || shown_of_work) && !chain.is_whole && !is_main(&arrlast(shown.frames));
    return shown;
}

struct frame *backtrace_of(ICorDebugThread *thread)
{
    struct frame *own = frames_of(thread, SIZE_MAX);
    struct backtrace shown =
        debuggee.is_physical ? backtrace_physical(own) : backtrace_logical(own, 0);
    frames_free(own);
    return shown.frames;
}

/* A Debug build of F# does not tell the line at which a task awaits. */
size_t backtrace_find_users(const struct frame *frames, size_t start)
{
    size_t i = start;
    while (i < arrlenu(frames) && !frames[i].point.line &&
           !(frames[i].is_awaiting && assembly_is_users(frames[i].assembly)))
        i++;
    return i < arrlenu(frames) ? i : arrlenu(frames);
}
