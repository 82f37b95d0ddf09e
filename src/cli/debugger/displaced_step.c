#include "cli/debugger/displaced_step.h"

#include "cli/debugger/debuggee.h"
#include "cli/debugger/fault_prediction.h"
#include "cli/support/memory.h"
#include "shared/base/idmap.h"

enum { SET_ACTIVE_FRAME = 1 };

/* By thread: the pc and sp at its last breakpoint. */
static struct idmap last_pc;
static struct idmap last_sp;

static ICorDebugStackWalk *start_walk(ICorDebugThread *thread, struct thread_context *context,
                                      uint32_t *size)
{
    OWNED ICorDebugThread3 *walkable = COM_AS(Thread3, thread);
    ICorDebugStackWalk *walk = NULL;
    COM(Thread3, CreateStackWalk, walkable, &walk);
    if (COM(StackWalk, GetContext, walk, thread_context_all_registers(), sizeof(*context), size,
            context) != S_OK)
        *size = 0;
    return walk;
}

bool displaced_step_is_under_way(ICorDebugThread *thread)
{
    struct thread_context context = {0};
    uint32_t size = 0;
    com_release(start_walk(thread, &context, &size));
    if (size && thread_context_is_single_stepping(&context))
        return true;
    /* The runtime also calls any thread in native code unsafe, but gives no registers for those. */
    uint32_t state = 0;
    COM(Thread, GetUserState, thread, &state);
    return state & USER_UNSAFE_POINT && COM(Process, GetThreadContext, debuggee.process,
                                            thread_id(thread), size, &context) == S_OK;
}

struct instruction thread_next_instruction(ICorDebugThread *thread)
{
    struct thread_context context = {0};
    uint32_t size = 0;
    com_release(start_walk(thread, &context, &size));
    if (!size ||
        COM(Process, GetThreadContext, debuggee.process, thread_id(thread), size, &context) != S_OK)
        return (struct instruction){0};
    return (struct instruction){thread_context_pc(&context), instruction_will_fault(&context)};
}

struct detour {
    struct thread_context saved;
    uint32_t size;
    uint32_t thread;
    ICorDebugFunctionBreakpoint *breakpoint;
};

struct detour *detour_begin(ICorDebugThread *thread, ICorDebugILFrame *frame)
{
    struct detour *detour = xcalloc(1, sizeof(*detour));
    detour->thread = thread_id(thread);
    com_release(start_walk(thread, &detour->saved, &detour->size));
    OWNED ICorDebugNativeFrame *native = COM_AS(NativeFrame, frame);
    OWNED ICorDebugCode *code = NULL;
    uint32_t offset = 0;
    COM(NativeFrame, GetCode, native, &code);
    if (COM(NativeFrame, GetIP, native, &offset) == S_OK &&
        COM(Process, GetThreadContext, debuggee.process, detour->thread, detour->size,
            &detour->saved) == S_OK) {
        struct thread_context changed = detour->saved;
        uint32_t length = instruction_defuse(&changed);
        if (length &&
            COM(Code, CreateBreakpoint, code, offset + length, &detour->breakpoint) == S_OK) {
            COM(Process, SetThreadContext, debuggee.process, detour->thread, detour->size,
                &changed);
            return detour;
        }
    }
    free(detour);
    return NULL;
}

bool detour_has_breakpoint(const struct detour *detour, const void *breakpoint)
{
    return detour && detour->breakpoint == breakpoint;
}

void detour_end(struct detour *detour)
{
    COM(Process, SetThreadContext, debuggee.process, detour->thread, detour->size, &detour->saved);
    COM(FunctionBreakpoint, Activate, detour->breakpoint, FALSE);
    com_release(detour->breakpoint);
    free(detour);
}

void displaced_step_note_breakpoint(ICorDebugThread *thread)
{
    struct thread_context context = {0};
    uint32_t size = 0;
    com_release(start_walk(thread, &context, &size));
    uint64_t key = idmap_pair(1, thread_id(thread));
    uint64_t pc = thread_context_pc(&context);
    uint64_t sp = thread_context_sp(&context);
    if (size && pc && sp && !thread_context_is_single_stepping(&context))
        must(idmap_put(&last_pc, key, pc) && idmap_put(&last_sp, key, sp));
}

ICorDebugStackWalk *displaced_step_start_walk(ICorDebugThread *thread)
{
    struct thread_context context = {0};
    uint32_t size = 0;
    ICorDebugStackWalk *walk = start_walk(thread, &context, &size);
    uint64_t key = idmap_pair(1, thread_id(thread));
    OWNED ICorDebugFrame *first = NULL;
    if (size && thread_context_is_single_stepping(&context) &&
        COM(StackWalk, GetFrame, walk, &first) != S_OK &&
        thread_context_sp(&context) == idmap_get(&last_sp, key)) {
        thread_context_set_pc(&context, idmap_get(&last_pc, key));
        COM(StackWalk, SetContext, walk, SET_ACTIVE_FRAME, size, &context);
    }
    return walk;
}
