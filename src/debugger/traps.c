#include "debugger/traps.h"

#include "debugger/debuggee.h"
#include "debugger/frames.h"
#include "debugger/passing.h"
#include "support/memory.h"

static struct placed_trap {
    ICorDebugFunctionBreakpoint *handle;
    const struct assembly *assembly;
    uint32_t method;
    bool is_active;
} * traps;

static struct fault {
    uint32_t thread;
    const struct assembly *assembly;
    uint32_t method;
} * faults;

static void update_traps(void)
{
    for (struct placed_trap *trap = traps; trap < traps + arrlenu(traps); trap++) {
        bool is_wanted = true;
        for (size_t i = 0; i < arrlenu(faults); i++)
            is_wanted &= faults[i].assembly != trap->assembly || faults[i].method != trap->method;
        if (is_wanted != trap->is_active)
            COM(FunctionBreakpoint, Activate, trap->handle, is_wanted);
        trap->is_active = is_wanted;
    }
}

ICorDebugFunctionBreakpoint *assembly_set_trap(const struct assembly *assembly, uint32_t method,
                                               uint32_t il_offset)
{
    OWNED ICorDebugFunction *function = NULL;
    OWNED ICorDebugCode *code = NULL;
    ICorDebugFunctionBreakpoint *trap = NULL;
    COM(Module, GetFunctionFromToken, assembly->module, method, &function);
    COM(Function, GetILCode, function, &code);
    if (FAILED(COM(Code, CreateBreakpoint, code, il_offset, &trap)))
        return NULL;
    arrput(traps, ((struct placed_trap){trap, assembly, method, true}));
    if (traps_are_lifted())
        update_traps();
    return trap;
}

void trap_remove(ICorDebugFunctionBreakpoint *trap)
{
    for (size_t i = arrlenu(traps); i-- > 0;) {
        if (traps[i].handle == trap)
            arrdelswap(traps, i);
    }
    COM(FunctionBreakpoint, Activate, trap, FALSE);
    com_release(trap);
}

void traps_lift_if_faulting(ICorDebugThread *thread)
{
    struct frame *frames = passing_will_fault(thread) ? frames_of(thread, 1) : NULL;
    if (!frames)
        return;
    arrput(faults, ((struct fault){thread_id(thread), frames->assembly, frames->method}));
    frames_free(frames);
    update_traps();
}

bool traps_are_lifted(void)
{
    return arrlenu(faults);
}

void traps_restore(ICorDebugThread *thrower)
{
    if (!traps_are_lifted())
        return;
    for (size_t i = arrlenu(faults); i-- > 0;) {
        OWNED ICorDebugThread *thread = NULL;
        COM(Process, GetThread, debuggee.process, faults[i].thread, &thread);
        if (faults[i].thread == thread_id(thrower) || !passing_will_fault(thread))
            arrdelswap(faults, i);
    }
    update_traps();
}
