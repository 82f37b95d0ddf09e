#include "cli/debugger/async_call.h"

#include "cli/debugger/async_machines.h"
#include "cli/debugger/await_chain.h"
#include "cli/debugger/backtrace.h"
#include "cli/debugger/debuggee.h"
#include "cli/debugger/runtime_breakpoints.h"
#include "cli/support/memory.h"
#include "shared/image/state_machine.h"

struct call {
    uint64_t identity;
    const struct assembly *assembly;
    uint32_t type; /* its state machine, or one of its closures */
};

struct followed {
    const struct assembly *assembly;
    uint32_t type;
    ICorDebugFunctionBreakpoint **breakpoints;
    ICorDebugHandleValue *identity;
    uint64_t task_on_stack;
    bool is_fsharp;
    bool has_yielded; /* kept for F#, which clears its machine when the call ends */
};

/* F# gives us no place to stop between a call's last line and its awaiter, so we follow both. */
static struct followed own;
static struct followed awaiter;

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
    if (followed->assembly == call.assembly && followed->type == call.type)
        return;
    for (size_t i = 0; i < arrlenu(followed->breakpoints); i++)
        runtime_breakpoint_remove(followed->breakpoints[i]);
    arrfree(followed->breakpoints);
    followed->assembly = call.assembly;
    followed->type = call.type;
    followed->is_fsharp = is_fsharp(call.assembly, call.type);
    if (call.assembly)
        add_breakpoints(followed);
}

void async_call_follow_awaiter(const struct frame *awaiting)
{
    follow(&awaiter,
           (struct call){machine_of(awaiting, 0).identity, awaiting->assembly, owner_of(awaiting)});
}

static void follow_awaiter_of(uint64_t box)
{
    struct await_chain chain = {0};
    await_chain_follow_box(&chain, box);
    size_t caller = backtrace_find_users(chain.callers, 0);
    if (caller < arrlenu(chain.callers) && !chain.callers[caller].il)
        async_call_follow_awaiter(&chain.callers[caller]);
    else
        follow(&awaiter, (struct call){0});
    frames_free(chain.callers);
}

void async_call_follow(const struct frame *frames, size_t index)
{
    struct machine machine = machine_of(frames, index);
    follow(&own, (struct call){machine.identity, frames[index].assembly, owner_of(&frames[index])});
    own.task_on_stack = machine.task_field;
    own.has_yielded = own.is_fsharp && machine.is_suspended;
    follow_awaiter_of(own.is_fsharp ? machine.task : 0);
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
    return identity && frames[index].assembly == followed->assembly &&
           machine_of(frames, index).identity == identity;
}

bool async_call_is_waiting(const struct frame *frames)
{
    uint64_t identity = identity_of(&own);
    /* The task's reference will not stay on the stack, so take a handle to it now. */
    if (own.task_on_stack)
        set_identity(&own, identity);
    for (size_t i = 0; own.is_fsharp && i < arrlenu(frames); i++) {
        if (is_call_in(&own, frames, i))
            return false;
    }
    return own.has_yielded || machine_is_suspended(identity);
}

static bool resumes(const struct followed *followed, const struct debug_event *event)
{
    bool is_ours = false;
    for (size_t i = 0; i < arrlenu(followed->breakpoints); i++)
        is_ours |= followed->breakpoints[i] == event->subject;
    struct frame *frames =
        is_ours ? frames_of(event->thread, followed->is_fsharp ? SIZE_MAX : 1) : NULL;
    bool is_followed = frames && is_call_in(followed, frames, 0);
    frames_free(frames);
    return is_followed;
}

enum resumption async_call_resumes(const struct debug_event *event)
{
    return resumes(&own, event)       ? RESUMES_CALL
           : resumes(&awaiter, event) ? RESUMES_AWAITER
                                      : RESUMES_NOTHING;
}

bool async_call_is_in(const struct assembly *assembly)
{
    return own.assembly == assembly || awaiter.assembly == assembly;
}

void async_call_forget(void)
{
    follow(&own, (struct call){0});
    follow(&awaiter, (struct call){0});
}
