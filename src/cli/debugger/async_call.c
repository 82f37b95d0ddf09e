#include "cli/debugger/async_call.h"

#include "cli/debugger/async_machines.h"
#include "cli/debugger/await_chain.h"
#include "cli/debugger/backtrace.h"
#include "cli/debugger/debuggee.h"
#include "cli/debugger/runtime_async.h"
#include "cli/debugger/runtime_breakpoints.h"
#include "cli/support/memory.h"
#include "shared/image/state_machine.h"

struct call {
    uint64_t identity;
    const struct assembly *assembly;
    uint32_t type; /* its state machine, one of its closures, or else its runtime-async method */
    size_t depth;  /* as in struct runtime_call */
};

struct followed {
    const struct assembly *assembly;
    uint32_t type;
    ICorDebugFunctionBreakpoint **breakpoints;
    ICorDebugHandleValue *identity;
    uint64_t task_on_stack;
    size_t depth;
    uint32_t line; /* that a step in a runtime-async method is to leave */
    bool is_fsharp;
    bool has_yielded; /* kept for F#, which clears its machine when the call ends */
};

/* F# and runtime async give no place to stop between a call's last line and its awaiter. */
static struct followed own;
static struct followed *awaiters; /* an stb_ds array, innermost first */

static uint32_t owner_of(const struct frame *frame)
{
    return metadata_method_owner(&frame->assembly->metadata, frame->method);
}

/*
 * The last run of hidden code is the method's epilogue. Before it comes the compiler's catch block,
 * which is one hidden run in C# and two in Visual Basic.
 */
uint32_t async_call_tail(const struct frame *frame)
{
    const struct metadata *pdb = &frame->assembly->pdb.tables;
    struct cursor awaits = pdb_awaits(pdb, frame->method);
    uint32_t hidden[3] = {0};
    for (struct sequence_points points = pdb_sequence_points(pdb, frame->method);
         cursor_more(&awaits) && sequence_points_next(&points);) {
        if (!points.point.line) {
            memmove(hidden, hidden + 1, 2 * sizeof(*hidden));
            hidden[2] = points.point.il_offset;
        }
    }
    struct span name = metadata_type(&frame->assembly->metadata, owner_of(frame)).name;
    return hidden[generated_basic_machine_stem(name).size ? 0 : 1];
}

static bool is_fsharp(const struct assembly *assembly, uint32_t type)
{
    return assembly_is_users(assembly) && (type_is_fsharp_machine(&assembly->metadata, type) ||
                                           type_is_task_closure(&assembly->metadata, type));
}

bool async_call_is_fsharp(const struct frame *frame)
{
    return is_fsharp(frame->assembly, owner_of(frame));
}

static void set_identity(struct followed *followed, uint64_t address)
{
    COM(HandleValue, Dispose, followed->identity);
    com_release(followed->identity);
    followed->identity = NULL;
    followed->task_on_stack = 0;
    OWNED ICorDebugValue *object = NULL;
    if (address)
        COM(Process5, GetObject, debuggee.heap, address, &object);
    OWNED ICorDebugHeapValue2 *on_heap = COM_AS(HeapValue2, object);
    COM(HeapValue2, CreateHandle, on_heap, CORDEBUG_HANDLE_STRONG, &followed->identity);
}

static void add_breakpoint(struct followed *followed, uint32_t method, uint32_t offset)
{
    ICorDebugFunctionBreakpoint *breakpoint =
        runtime_breakpoint_set(followed->assembly, method, offset);
    arrput(followed->breakpoints, breakpoint);
}

static bool is_runtime_call(const struct followed *followed)
{
    return followed->type >> 24 == TABLE_METHOD_DEF;
}

/* Such a method resumes in the middle of a statement, where no breakpoint can be set. */
static void break_at_every_statement(struct followed *followed)
{
    runtime_async_warn(followed->assembly, followed->type);
    for (struct sequence_points points =
             pdb_sequence_points(&followed->assembly->pdb.tables, followed->type);
         sequence_points_next(&points);) {
        if (points.point.line)
            add_breakpoint(followed, followed->type, points.point.il_offset);
    }
}

/*
 * Optimised code may have no instruction for a resume point, so there we break at offset zero,
 * which every resumption passes.
 */
static void add_breakpoints(struct followed *followed)
{
    const struct assembly *assembly = followed->assembly;
    const struct metadata *metadata = &assembly->metadata;
    uint32_t step = state_machine_step(metadata, followed->type);
    struct cursor awaits = pdb_awaits(&assembly->pdb.tables, step);
    if (step && (assembly->is_optimised || !cursor_more(&awaits)))
        add_breakpoint(followed, step, 0);
    while (step && !assembly->is_optimised && cursor_more(&awaits))
        add_breakpoint(followed, step, pdb_take_resumption(&awaits));
    struct span stem = generated_fsharp_stem(metadata_type(metadata, followed->type).name);
    uint32_t *closures = step ? NULL : task_closures_named(metadata, stem);
    for (size_t i = 0; i < arrlenu(closures); i++) {
        struct sequence_point first = assembly_first_point(assembly, &closures[i]);
        if (first.line)
            add_breakpoint(followed, closures[i], assembly->is_optimised ? 0 : first.il_offset);
    }
    arrfree(closures);
}

/* If `call` has no assembly, this stops following. */
static void follow(struct followed *followed, struct call call)
{
    set_identity(followed, call.identity);
    followed->has_yielded = false;
    followed->depth = call.depth;
    followed->line = 0;
    if (followed->assembly == call.assembly && followed->type == call.type)
        return;
    for (size_t i = 0; i < arrlenu(followed->breakpoints); i++)
        runtime_breakpoint_remove(followed->breakpoints[i]);
    arrfree(followed->breakpoints);
    followed->assembly = call.assembly;
    followed->type = call.type;
    followed->is_fsharp = !is_runtime_call(followed) && is_fsharp(call.assembly, call.type);
    if (is_runtime_call(followed))
        break_at_every_statement(followed);
    else if (call.assembly)
        add_breakpoints(followed);
}

static struct call call_of(const struct frame *frames, size_t index)
{
    const struct frame *frame = &frames[index];
    if (!frame_is_runtime_async(frame))
        return (struct call){machine_of(frames, index).identity, frame->assembly, owner_of(frame),
                             0};
    struct runtime_call call = runtime_call_of(frames, index);
    return call.task ? (struct call){call.task, frame->assembly, frame->method, call.depth}
                     : (struct call){0};
}

static void forget_awaiters(size_t kept)
{
    while (arrlenu(awaiters) > kept) {
        follow(&arrlast(awaiters), (struct call){0});
        (void)arrpop(awaiters);
    }
}

/* A runtime-async method may have no statement after its await, so we follow its awaiter too. */
void async_call_follow_awaiters(const struct frame *frames, size_t start)
{
    size_t count = 0;
    for (size_t i = backtrace_find_users(frames, start);
         i < arrlenu(frames) && (frames[i].is_awaiting || frames[i].call.task);
         i = backtrace_find_users(frames, i + 1)) {
        if (count == arrlenu(awaiters))
            arrput(awaiters, (struct followed){0});
        follow(&awaiters[count++], call_of(frames, i));
        if (!frames[i].call.task)
            break;
    }
    forget_awaiters(count);
}

static void follow_runtime_call(const struct frame *frames, size_t index)
{
    follow(&own, call_of(frames, index));
    own.line = frames[index].point.line;
    struct frame *logical =
        own.assembly && !frames[index].is_awaiting ? backtrace_logical(frames, index).frames : NULL;
    if (frames[index].is_awaiting)
        async_call_follow_awaiters(frames, index + 1);
    else
        async_call_follow_awaiters(logical, 1);
    frames_free(logical);
}

static void follow_awaiters_of(uint64_t box)
{
    struct await_chain chain = {0};
    await_chain_follow_box(&chain, box);
    async_call_follow_awaiters(chain.callers, 0);
    frames_free(chain.callers);
}

void async_call_follow(const struct frame *frames, size_t index)
{
    if (frame_is_runtime_async(&frames[index])) {
        follow_runtime_call(frames, index);
        return;
    }
    struct machine machine = machine_of(frames, index);
    follow(&own, call_of(frames, index));
    own.task_on_stack = machine.task_field;
    own.has_yielded = own.is_fsharp && machine.is_suspended;
    follow_awaiters_of(own.is_fsharp ? machine.task : 0);
}

bool async_call_has_yielded(const struct frame *frames, size_t index)
{
    return machine_of(frames, index).is_suspended;
}

static uint64_t identity_of(const struct followed *followed)
{
    uint64_t identity = 0;
    if (followed->task_on_stack)
        debuggee_read(followed->task_on_stack, &identity, sizeof(identity));
    else
        COM(HandleValue, GetValue, followed->identity, &identity);
    return identity;
}

static bool is_call_in(const struct followed *followed, const struct frame *frames, size_t index)
{
    uint64_t identity = identity_of(followed);
    if (is_runtime_call(followed)) {
        if (frames[index].assembly != followed->assembly || frames[index].method != followed->type)
            return false;
        struct runtime_call call = runtime_call_of(frames, index);
        return call.task == identity && call.depth == followed->depth;
    }
    return identity && frames[index].assembly == followed->assembly &&
           machine_of(frames, index).identity == identity;
}

bool async_call_is_waiting(const struct frame *frames)
{
    uint64_t identity = identity_of(&own);
    /* The task's reference will not stay on the stack, so take a handle to it now. */
    if (own.task_on_stack)
        set_identity(&own, identity);
    for (size_t i = 0; (own.is_fsharp || is_runtime_call(&own)) && i < arrlenu(frames); i++) {
        if (is_call_in(&own, frames, i))
            return false;
    }
    return is_runtime_call(&own) || own.has_yielded || machine_is_suspended(identity);
}

static bool resumes(const struct followed *followed, const struct debug_event *event)
{
    bool is_ours = false;
    for (size_t i = 0; i < arrlenu(followed->breakpoints); i++)
        is_ours |= followed->breakpoints[i] == event->subject;
    size_t needed = followed->is_fsharp || is_runtime_call(followed) ? SIZE_MAX : 1;
    struct frame *frames = is_ours ? frames_of(event->thread, needed) : NULL;
    bool is_followed = frames && is_call_in(followed, frames, 0) &&
                       (!followed->line || frames->point.line != followed->line);
    frames_free(frames);
    return is_followed;
}

enum resumption async_call_resumes(const struct debug_event *event)
{
    if (resumes(&own, event))
        return RESUMES_CALL;
    for (size_t i = 0; i < arrlenu(awaiters); i++) {
        if (resumes(&awaiters[i], event))
            return RESUMES_AWAITER;
    }
    return RESUMES_NOTHING;
}

bool async_call_is_in(const struct assembly *assembly)
{
    bool found = own.assembly == assembly;
    for (size_t i = 0; i < arrlenu(awaiters); i++)
        found |= awaiters[i].assembly == assembly;
    return found;
}

void async_call_forget(void)
{
    follow(&own, (struct call){0});
    forget_awaiters(0);
}
