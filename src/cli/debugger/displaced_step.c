#include "cli/debugger/displaced_step.h"

#include "cli/debugger/debuggee.h"
#include "cli/debugger/fault_prediction.h"
#include "cli/support/memory.h"
#include "shared/base/idmap.h"

enum { ALL_REGISTERS = 0x10000f, TRAP_FLAG = 0x100, SET_ACTIVE_FRAME = 1 };

/* The start of the runtime's CONTEXT for x86-64, and room for the rest. */
struct context {
    _Alignas(16) uint8_t before_flags[0x44];
    uint32_t flags;
    uint64_t debug_registers[6];
    uint64_t registers[16];
    uint64_t pc;
    uint8_t rest[8 << 10];
};

enum { STACK_POINTER = 4 };

/* By thread: the pc and sp at its last breakpoint. */
static struct idmap last_pc;
static struct idmap last_sp;

static ICorDebugStackWalk *start_walk(ICorDebugThread *thread, struct context *context,
                                      uint32_t *size)
{
    OWNED ICorDebugThread3 *walkable = COM_AS(Thread3, thread);
    ICorDebugStackWalk *walk = NULL;
    COM(Thread3, CreateStackWalk, walkable, &walk);
    if (COM(StackWalk, GetContext, walk, ALL_REGISTERS, sizeof(*context), size, context) != S_OK)
        *size = 0;
    return walk;
}

bool displaced_step_is_under_way(ICorDebugThread *thread)
{
    struct context context = {0};
    uint32_t size = 0;
    com_release(start_walk(thread, &context, &size));
    if (size && context.flags & TRAP_FLAG)
        return true;
    /* The runtime also calls any thread in native code unsafe, but gives no registers for those. */
    uint32_t state = 0;
    COM(Thread, GetUserState, thread, &state);
    return state & USER_UNSAFE_POINT && COM(Process, GetThreadContext, debuggee.process,
                                            thread_id(thread), size, &context) == S_OK;
}

struct instruction thread_next_instruction(ICorDebugThread *thread)
{
    struct context context = {0};
    uint32_t size = 0;
    com_release(start_walk(thread, &context, &size));
    if (!size ||
        COM(Process, GetThreadContext, debuggee.process, thread_id(thread), size, &context) != S_OK)
        return (struct instruction){0};
    return (struct instruction){context.pc, instruction_will_fault(context.pc, context.registers)};
}

struct detour {
    struct context saved;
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
        struct context changed = detour->saved;
        uint32_t length = instruction_defuse(changed.pc, changed.registers);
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
    struct context context = {0};
    uint32_t size = 0;
    com_release(start_walk(thread, &context, &size));
    uint64_t key = idmap_pair(1, thread_id(thread));
    if (size && context.pc && context.registers[STACK_POINTER] && !(context.flags & TRAP_FLAG))
        must(idmap_put(&last_pc, key, context.pc) &&
             idmap_put(&last_sp, key, context.registers[STACK_POINTER]));
}

ICorDebugStackWalk *displaced_step_start_walk(ICorDebugThread *thread)
{
    struct context context = {0};
    uint32_t size = 0;
    ICorDebugStackWalk *walk = start_walk(thread, &context, &size);
    uint64_t key = idmap_pair(1, thread_id(thread));
    OWNED ICorDebugFrame *first = NULL;
    if (size && context.flags & TRAP_FLAG && COM(StackWalk, GetFrame, walk, &first) != S_OK &&
        context.registers[STACK_POINTER] == idmap_get(&last_sp, key)) {
        context.pc = idmap_get(&last_pc, key);
        COM(StackWalk, SetContext, walk, SET_ACTIVE_FRAME, size, &context);
    }
    return walk;
}
