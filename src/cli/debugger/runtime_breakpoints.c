#include "cli/debugger/runtime_breakpoints.h"

#include "cli/debugger/debuggee.h"
#include "cli/debugger/displaced_step.h"
#include "cli/debugger/selection.h"
#include "cli/support/memory.h"

static struct placed_breakpoint {
    ICorDebugFunctionBreakpoint *handle;
    const struct assembly *assembly;
    uint32_t method;
    bool is_active;
} * breakpoints;

static struct fault {
    uint32_t thread;
    uint64_t pc;
    bool is_out; /* a detour has taken the thread out of its breakpoint */
    const struct assembly *assembly;
    uint32_t method;
} * faults;

/* We run one detour at a time, with all other threads suspended. */
static struct detour *detour;
static uint32_t detour_thread;
static bool is_guarding; /* we have suspended threads */
static bool are_lifted;
static bool has_removed; /* we removed a breakpoint in optimised code since the process last ran */

static void update_breakpoints(void)
{
    for (struct placed_breakpoint *breakpoint = breakpoints;
         breakpoint < breakpoints + arrlenu(breakpoints); breakpoint++) {
        bool is_wanted = true;
        for (size_t i = 0; are_lifted && i < arrlenu(faults); i++)
            is_wanted &= faults[i].assembly != breakpoint->assembly ||
                         faults[i].method != breakpoint->method;
        if (is_wanted != breakpoint->is_active)
            COM(FunctionBreakpoint, Activate, breakpoint->handle, is_wanted);
        breakpoint->is_active = is_wanted;
    }
}

ICorDebugFunctionBreakpoint *runtime_breakpoint_set(const struct assembly *assembly,
                                                    uint32_t method, uint32_t il_offset)
{
    OWNED ICorDebugFunction *function = NULL;
    OWNED ICorDebugCode *code = NULL;
    ICorDebugFunctionBreakpoint *breakpoint = NULL;
    COM(Module, GetFunctionFromToken, assembly->module, method, &function);
    COM(Function, GetILCode, function, &code);
    if (FAILED(COM(Code, CreateBreakpoint, code, il_offset, &breakpoint)))
        return NULL;
    arrput(breakpoints, ((struct placed_breakpoint){breakpoint, assembly, method, true}));
    if (are_lifted)
        update_breakpoints();
    return breakpoint;
}

void runtime_breakpoint_remove(ICorDebugFunctionBreakpoint *breakpoint)
{
    for (size_t i = arrlenu(breakpoints); i-- > 0;) {
        if (breakpoints[i].handle == breakpoint) {
            has_removed |=
                breakpoints[i].assembly->is_optimised && !breakpoints[i].assembly->is_unloading;
            arrdelswap(breakpoints, i);
        }
    }
    COM(FunctionBreakpoint, Activate, breakpoint, FALSE);
    com_release(breakpoint);
}

static void forget_fault(uint32_t thread)
{
    for (size_t i = arrlenu(faults); i-- > 0;) {
        if (faults[i].thread == thread)
            arrdelswap(faults, i);
    }
}

static struct fault *fault_of(uint32_t thread)
{
    for (size_t i = 0; i < arrlenu(faults); i++) {
        if (faults[i].thread == thread)
            return &faults[i];
    }
    return NULL;
}

static void note_if_faulting(ICorDebugThread *thread)
{
    struct instruction next = thread_next_instruction(thread);
    struct frame *frames = next.will_fault ? frames_of(thread, 1) : NULL;
    if (frames)
        arrput(faults, ((struct fault){thread_id(thread), next.pc, false, frames->assembly,
                                       frames->method}));
    frames_free(frames);
}

bool runtime_breakpoints_take_event(const struct debug_event *event)
{
    bool is_hit = event->kind == DEBUG_EVENT_BREAKPOINT || event->kind == DEBUG_EVENT_STEP;
    uint32_t thread = thread_id(event->thread);
    if (is_hit && thread == detour_thread) {
        if (detour_has_breakpoint(detour, event->subject)) {
            detour_end(detour);
            detour = NULL;
            for (size_t i = 0; i < arrlenu(faults); i++)
                faults[i].is_out |= faults[i].thread == thread;
        }
        return true;
    }
    if (is_hit || event->kind == DEBUG_EVENT_THROW)
        forget_fault(thread);
    if (is_hit)
        note_if_faulting(event->thread);
    return false;
}

bool runtime_breakpoints_guard_fault(void)
{
    return arrlenu(faults) || is_guarding;
}

static void let_run(uint32_t id)
{
    OWNED ICorDebugThread *thread = NULL;
    COM(Process, GetThread, debuggee.process, id, &thread);
    COM(Thread, SetDebugState, thread, THREAD_RUN);
}

/*
 * Drops the faults that have happened. Also looks for new ones, since a thread in a breakpoint that
 * we removed sends no event.
 */
static void review_faults(ICorDebugThread **threads)
{
    for (size_t i = arrlenu(faults); i-- > 0;) {
        OWNED ICorDebugThread *thread = NULL;
        COM(Process, GetThread, debuggee.process, faults[i].thread, &thread);
        if (thread_next_instruction(thread).pc != faults[i].pc)
            arrdelswap(faults, i);
    }
    for (size_t i = 0; has_removed && i < arrlenu(threads); i++) {
        if (!fault_of(thread_id(threads[i])))
            note_if_faulting(threads[i]);
    }
    has_removed = false;
}

/*
 * Resumes the other threads at a faulting instruction: those that will not fault there, or have not
 * reported their hit yet. Returns whether there are any.
 */
static bool let_others_at_fault_run(ICorDebugThread **threads)
{
    bool found = false;
    for (size_t t = 0; t < arrlenu(threads); t++) {
        uint64_t pc = fault_of(thread_id(threads[t])) ? 0 : thread_next_instruction(threads[t]).pc;
        for (size_t i = 0; i < arrlenu(faults); i++) {
            if (pc == faults[i].pc) {
                COM(Thread, SetDebugState, threads[t], THREAD_RUN);
                found = true;
            }
        }
    }
    return found;
}

/*
 * If two faulting threads share a breakpoint, the first to run would still find it in the code. So
 * we take one out by a detour.
 */
static bool begin_detour(void)
{
    for (size_t i = 0; i < arrlenu(faults) && !detour; i++) {
        bool is_shared = false;
        for (size_t other = 0; other < arrlenu(faults); other++)
            is_shared |= other != i && faults[other].pc == faults[i].pc && !faults[other].is_out;
        if (!is_shared || faults[i].is_out)
            continue;
        OWNED ICorDebugThread *thread = NULL;
        COM(Process, GetThread, debuggee.process, faults[i].thread, &thread);
        struct frame *frames = frames_of(thread, 1);
        detour = frames ? detour_begin(thread, frames->il) : NULL;
        detour_thread = detour ? faults[i].thread : 0;
        frames_free(frames);
    }
    return detour;
}

/* A thread that is still in its breakpoint runs before those that a detour has taken out. */
static void let_faults_run(void)
{
    bool is_any_in = false;
    for (size_t i = 0; i < arrlenu(faults); i++)
        is_any_in |= !faults[i].is_out;
    for (size_t i = 0; i < arrlenu(faults); i++) {
        if (!is_any_in || !faults[i].is_out)
            let_run(faults[i].thread);
    }
}

void runtime_breakpoints_prepare_to_run(void)
{
    if (!(runtime_breakpoints_guard_fault() || has_removed) || detour || !debuggee.continues_owed ||
        debuggee_has_queued(NULL))
        return;
    detour_thread = 0;
    ICorDebugThread **threads = threads_list();
    review_faults(threads);
    is_guarding = arrlenu(faults);
    COM(Process, SetAllThreadsDebugState, debuggee.process,
        is_guarding ? THREAD_SUSPEND : THREAD_RUN, NULL);
    are_lifted = is_guarding && !let_others_at_fault_run(threads) && !begin_detour();
    if (detour)
        let_run(detour_thread);
    else if (are_lifted)
        let_faults_run();
    update_breakpoints();
    threads_free(threads);
}
