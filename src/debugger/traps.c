#include "debugger/traps.h"

#include "debugger/debuggee.h"
#include "debugger/focus.h"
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
    uint64_t pc;
    const struct assembly *assembly;
    uint32_t method;
} * faults;

static bool is_guarding; /* threads have been suspended */
static bool are_lifted;
static bool has_removed; /* since the process last ran */

static void update_traps(void)
{
    for (struct placed_trap *trap = traps; trap < traps + arrlenu(traps); trap++) {
        bool is_wanted = true;
        for (size_t i = 0; are_lifted && i < arrlenu(faults); i++)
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
    if (are_lifted)
        update_traps();
    return trap;
}

void trap_remove(ICorDebugFunctionBreakpoint *trap)
{
    for (size_t i = arrlenu(traps); i-- > 0;) {
        if (traps[i].handle == trap) {
            has_removed |= traps[i].assembly->is_optimised;
            arrdelswap(traps, i);
        }
    }
    COM(FunctionBreakpoint, Activate, trap, FALSE);
    com_release(trap);
}

static void forget_fault(uint32_t thread)
{
    for (size_t i = arrlenu(faults); i-- > 0;) {
        if (faults[i].thread == thread)
            arrdelswap(faults, i);
    }
}

static void note_if_faulting(ICorDebugThread *thread)
{
    forget_fault(thread_id(thread));
    struct instruction next = passing_next_instruction(thread);
    struct frame *frames = next.will_fault ? frames_of(thread, 1) : NULL;
    if (frames)
        arrput(faults,
               ((struct fault){thread_id(thread), next.pc, frames->assembly, frames->method}));
    frames_free(frames);
}

void traps_take_notice(const struct notice *notice)
{
    if (notice->kind == NOTICE_BREAKPOINT || notice->kind == NOTICE_STEP)
        note_if_faulting(notice->thread);
    else if (notice->kind == NOTICE_THROW)
        forget_fault(thread_id(notice->thread));
}

bool traps_guard_fault(void)
{
    return arrlenu(faults) || is_guarding;
}

/* Returns the threads that are at the same instruction as a fault, and will get past it. */
static ICorDebugThread **review_faults(ICorDebugThread **threads)
{
    ICorDebugThread **companions = NULL;
    for (size_t i = arrlenu(faults); i-- > 0;) {
        OWNED ICorDebugThread *thread = NULL;
        COM(Process, GetThread, debuggee.process, faults[i].thread, &thread);
        if (passing_next_instruction(thread).pc != faults[i].pc)
            arrdelswap(faults, i);
    }
    for (size_t t = 0; arrlenu(faults) && t < arrlenu(threads); t++) {
        struct instruction next = passing_next_instruction(threads[t]);
        bool is_companion = false;
        for (size_t i = 0; i < arrlenu(faults); i++)
            is_companion |= next.pc == faults[i].pc && !next.will_fault;
        if (is_companion)
            arrput(companions, threads[t]);
    }
    return companions;
}

void traps_prepare_to_run(void)
{
    if (!(traps_guard_fault() || has_removed) || !debuggee.holds || debuggee_has_queued(NULL))
        return;
    ICorDebugThread **threads = threads_list();
    /* A thread that is in a trap which has been removed sends no notice. */
    for (size_t i = 0; has_removed && i < arrlenu(threads); i++)
        note_if_faulting(threads[i]);
    has_removed = false;
    ICorDebugThread **companions = review_faults(threads);
    is_guarding = arrlenu(faults);
    are_lifted = is_guarding && !companions;
    update_traps();
    COM(Process, SetAllThreadsDebugState, debuggee.process,
        is_guarding ? THREAD_SUSPEND : THREAD_RUN, NULL);
    for (size_t i = 0; i < arrlenu(companions); i++)
        COM(Thread, SetDebugState, companions[i], THREAD_RUN);
    for (size_t i = 0; are_lifted && i < arrlenu(faults); i++) {
        OWNED ICorDebugThread *thread = NULL;
        COM(Process, GetThread, debuggee.process, faults[i].thread, &thread);
        COM(Thread, SetDebugState, thread, THREAD_RUN);
    }
    arrfree(companions);
    threads_free(threads);
}
