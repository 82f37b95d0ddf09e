#include "cli/debugger/stepping.h"

#include "cli/debugger/async_call.h"
#include "cli/debugger/async_machines.h"
#include "cli/debugger/backtrace.h"
#include "cli/debugger/debuggee.h"
#include "cli/debugger/link.h"
#include "cli/debugger/runtime_async.h"
#include "cli/debugger/runtime_breakpoints.h"
#include "cli/support/memory.h"
#include "shared/image/state_machine.h"

static struct step {
    bool is_active;
    enum step_kind kind;
    ICorDebugStepper *stepper;
    ICorDebugFunctionBreakpoint *entry_breakpoint;
    uint32_t thread; /* zero for any */
    bool has_moved;
    bool is_returning; /* the step left a frame without lines, or came back from an await */
} step;

static bool is_async(const struct frame *frame)
{
    return async_call_tail(frame) || async_call_is_fsharp(frame) || frame_is_runtime_async(frame);
}

static void drop_stepper(void)
{
    COM(Stepper, Deactivate, step.stepper);
    com_release(step.stepper);
    step.stepper = NULL;
}

/*
 * The runtime's Just My Code stepping skips other code for us, but works only if the user's code is
 * not optimised.
 */
static bool is_all_unoptimised(const struct frame *frames, size_t index)
{
    size_t own = frames_find_users(frames, index);
    size_t caller = frames_find_users(frames, own + 1);
    return (own == arrlenu(frames) || !frames[own].assembly->is_optimised) &&
           (caller == arrlenu(frames) || !frames[caller].assembly->is_optimised);
}

static void make_stepper(const struct frame *frames, size_t index)
{
    COM(ILFrame, CreateStepper, frames[index].il, &step.stepper);
    COM(Stepper, SetInterceptMask, step.stepper, 0);
    COM(Stepper, SetUnmappedStopMask, step.stepper, 0);
    OWNED ICorDebugStepper2 *selective = COM_AS(Stepper2, step.stepper);
    COM(Stepper2, SetJMC, selective, is_all_unoptimised(frames, index));
}

static bool has_started(HRESULT status)
{
    if (FAILED(status))
        tell_note("the runtime cannot step from here. Set a breakpoint, and `continue`.");
    return SUCCEEDED(status);
}

static bool has_caller(const struct frame *frames, size_t callee)
{
    bool found = backtrace_find_users(frames, callee + 1) < arrlenu(frames);
    if (!found)
        tell_note("none of your code called this or awaits it, so there is nothing to step to. "
                  "`continue` runs on.");
    return found;
}

/* The frames of whoever completed a task are no callers, so we go by the logical backtrace. */
static bool step_out(const struct frame *frames, size_t index)
{
    struct frame *logical = backtrace_logical(frames, index).frames;
    bool goes_on = has_caller(logical, 0);
    const struct frame *caller = &logical[backtrace_find_users(logical, 1)];
    if (goes_on && (caller->is_awaiting || (logical->call.task && caller->call.task))) {
        async_call_follow_awaiters(logical, 1);
    } else if (goes_on) {
        make_stepper(frames, index);
        goes_on = has_started(COM(Stepper, StepOut, step.stepper));
    }
    frames_free(logical);
    return goes_on;
}

/*
 * Returns the IL ranges to step over, up to `end`: the current line and all hidden code, or else
 * everything.
 */
static COR_DEBUG_STEP_RANGE *ranges_to_pass(const struct frame *frame, uint32_t end,
                                            bool everything)
{
    COR_DEBUG_STEP_RANGE *ranges = NULL;
    arrput(ranges, ((COR_DEBUG_STEP_RANGE){0, end}));
    /*
     * Hidden code before the first line is not part of that line, unless we showed the user that
     * line for it.
     */
    uint32_t line =
        step.has_moved && frame->offset < frame->point.il_offset ? 0 : frame->point.line;
    for (struct sequence_points points =
             pdb_sequence_points(&frame->assembly->pdb.tables, frame->method);
         !everything && sequence_points_next(&points) && points.point.il_offset < end;) {
        struct sequence_point point = points.point;
        bool passes =
            !point.line || (point.line == line && point.document == frame->point.document);
        bool is_open = arrlenu(ranges) && arrlast(ranges).end == end;
        if (passes && !is_open)
            arrput(ranges, ((COR_DEBUG_STEP_RANGE){point.il_offset, end}));
        else if (!passes && is_open && point.il_offset == 0)
            (void)arrpop(ranges);
        else if (!passes && is_open)
            arrlast(ranges).end = point.il_offset;
    }
    return ranges;
}

static bool step_through(const struct frame *frames, size_t index, uint32_t end)
{
    OWNED ICorDebugFunction *function = NULL;
    OWNED ICorDebugCode *code = NULL;
    COM(ILFrame, GetFunction, frames[index].il, &function);
    COM(Function, GetILCode, function, &code);
    if (!end)
        COM(Code, GetSize, code, &end);
    COR_DEBUG_STEP_RANGE *ranges = ranges_to_pass(&frames[index], end, step.kind == STEP_OUT);
    make_stepper(frames, index);
    HRESULT status = COM(Stepper, StepRange, step.stepper, step.kind == STEP_INTO, ranges,
                         (uint32_t)arrlenu(ranges));
    arrfree(ranges);
    return has_started(status);
}

static void set_entry_breakpoint(const struct assembly *assembly, uint32_t method)
{
    struct sequence_point first = assembly_first_point(assembly, &method);
    runtime_breakpoint_remove(step.entry_breakpoint);
    step.entry_breakpoint = runtime_breakpoint_set(assembly, method, first.il_offset);
}

/*
 * In a Debug build of F#, the body of `task {` is a closure. We pick the one with the nearest
 * following line.
 */
static void enter_task(const struct frame *frame)
{
    const struct metadata *metadata = &frame->assembly->metadata;
    uint32_t *closures =
        frame->point.line
            ? task_closures_named(metadata, metadata_method_name(metadata, frame->method))
            : NULL;
    uint32_t nearest = 0;
    uint32_t nearest_line = UINT32_MAX;
    for (size_t i = 0; i < arrlenu(closures); i++) {
        struct sequence_point first = assembly_first_point(frame->assembly, &closures[i]);
        if (first.document == frame->point.document && first.line >= frame->point.line &&
            first.line < nearest_line) {
            nearest = closures[i];
            nearest_line = first.line;
        }
    }
    if (nearest)
        set_entry_breakpoint(frame->assembly, nearest);
    arrfree(closures);
}

static bool advance_async(const struct frame *frames, size_t index, uint32_t tail)
{
    const struct frame *frame = &frames[index];
    if (frame->offset < tail) {
        async_call_follow(frames, index);
        return step_through(frames, index, tail);
    }
    if (async_call_has_yielded(frames, index)) {
        async_call_follow(frames, index);
        return true;
    }
    async_call_forget();
    step.is_returning = true;
    return step_out(frames, index);
}

static bool advance(const struct frame *frames, size_t index)
{
    const struct frame *frame = &frames[index];
    uint32_t tail = async_call_tail(frame);
    step.is_returning = !frame->point.line;
    if (tail)
        return advance_async(frames, index, tail);
    if (async_call_is_fsharp(frame)) {
        async_call_follow(frames, index);
        return step_through(frames, index, 0);
    }
    if (step.kind != STEP_OUT && frame->point.line && frame_is_runtime_async(frame))
        async_call_follow(frames, index);
    if (step.kind != STEP_OUT)
        enter_task(frame);
    /*
     * An async method starts in a stub, and reaches its body through the framework, so we set a
     * breakpoint on the body. In F# the stub has source lines, so `next` needs that too.
     */
    bool enters = step.kind == STEP_INTO || (step.kind == STEP_OVER && frame->point.line);
    if (enters && assembly_is_users(frame->assembly) &&
        state_machine_of(&frame->assembly->metadata, frame->method))
        set_entry_breakpoint(frame->assembly, frame->method);
    return step.kind != STEP_OUT && assembly_is_users(frame->assembly)
               ? step_through(frames, index, 0)
               : step_out(frames, index);
}

bool step_begin(enum step_kind kind, const struct frame *frames, size_t selected, uint32_t thread)
{
    struct frame *logical = frames ? backtrace_logical(frames, selected).frames : NULL;
    bool can_return = backtrace_find_users(logical, 1) < arrlenu(logical);
    frames_free(logical);
    if (!can_return && (!frames || !frames[selected].point.line ||
                        (kind == STEP_OUT && !is_async(&frames[selected])))) {
        tell_note("there is no %s with lines to step to on this thread: steps need a PDB. Choose "
                  "another `thread`, or `continue`.",
                  kind == STEP_OUT ? "caller" : "code");
        return false;
    }
    assemblies_mark_users(true);
    step = (struct step){.is_active = true, .kind = kind, .thread = thread};
    if (advance(frames, selected))
        return true;
    step_end();
    return false;
}

bool step_begin_awaiting(enum step_kind kind, const struct frame *frames, size_t selected)
{
    bool stays = assembly_is_users(frames[selected].assembly) && kind != STEP_OUT;
    if (!stays && !has_caller(frames, selected))
        return false;
    assemblies_mark_users(true);
    step = (struct step){.is_active = true, .kind = kind};
    if (stays)
        async_call_follow(frames, selected);
    else
        async_call_follow_awaiters(frames, selected + 1);
    return true;
}

void step_to_method(const struct assembly *assembly, uint32_t method)
{
    step = (struct step){.is_active = true};
    set_entry_breakpoint(assembly, method);
}

static bool is_automatic_accessor(const struct frame *frame)
{
    const struct metadata *metadata = &frame->assembly->metadata;
    struct span name = metadata_method_name(metadata, frame->method);
    return (span_starts_with(name, "get_") || span_starts_with(name, "set_")) &&
           metadata_attribute(metadata, frame->method, "CompilerGeneratedAttribute").size;
}

/* As in gdb, only `finish` stops in the middle of the line that a call returns to. */
static bool has_arrived(const struct frame *frame, bool has_returned)
{
    if (!frame->point.line || is_automatic_accessor(frame))
        return false;
    if (step.kind == STEP_OUT)
        return has_returned || !is_async(frame);
    return !frame->is_hidden && (!has_returned || frame->is_at_start);
}

/* Returns whether the step is complete, or cannot go further. */
static bool go_on(const struct debug_event *event, enum resumption resumption,
                  const struct frame *frames)
{
    if (!frames)
        return true;
    step.thread = thread_id(event->thread);
    step.has_moved = true;
    /*
     * In an optimised or F# awaiter, our breakpoint is not on the awaiting line, so step on to a
     * line.
     */
    if (resumption == RESUMES_AWAITER && step.kind == STEP_OUT &&
        (frames->offset == 0 || async_call_is_fsharp(frames)))
        step.kind = STEP_OVER;
    bool has_returned = resumption ? resumption == RESUMES_AWAITER
                                   : step.is_returning || event->detail == STEP_RETURN;
    return has_arrived(frames, has_returned) || !advance(frames, 0);
}

bool step_take_event(const struct debug_event *event)
{
    if (!step.is_active)
        return false;
    if (event->kind == DEBUG_EVENT_BREAKPOINT && event->subject == step.entry_breakpoint)
        return !step.thread || step.thread == thread_id(event->thread);
    enum resumption resumption =
        event->kind == DEBUG_EVENT_STEP ? RESUMES_NOTHING : async_call_resumes(event);
    if (!resumption && event->subject != step.stepper)
        return false;
    drop_stepper();
    struct frame *frames = frames_of(event->thread, SIZE_MAX);
    bool stops = (resumption || !async_call_is_waiting(frames)) && go_on(event, resumption, frames);
    frames_free(frames);
    return stops;
}

void step_on_load(void)
{
    if (step.stepper)
        assemblies_mark_users(true);
}

void step_on_unload(const struct assembly *assembly)
{
    if (async_call_is_in(assembly))
        async_call_forget();
}

void step_end(void)
{
    drop_stepper();
    runtime_breakpoint_remove(step.entry_breakpoint);
    async_call_forget();
    step = (struct step){0};
}
