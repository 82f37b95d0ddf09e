#include "cli/debugger/detach.h"

#include "cli/debugger/breakpoints.h"
#include "cli/debugger/debuggee.h"
#include "cli/debugger/displaced_step.h"
#include "cli/debugger/progress.h"
#include "cli/debugger/runtime_breakpoints.h"
#include "cli/debugger/selection.h"
#include "cli/debugger/stepping.h"
#include "cli/support/memory.h"
#include "shared/base/clock.h"

#include <unistd.h>

#define PATIENCE_NS (5 * NS_PER_S)
/* A host may load plug-ins without pause, so load events extend our wait only this long. */
#define PATIENCE_WITH_LOADS_NS (500 * NS_PER_MS)

static enum debug_event_kind run_a_round(void)
{
    struct debug_event event;
    debuggee_resume();
    if (!debuggee_take_event(&event, PROGRESS_ROUND_MS))
        return DEBUG_EVENT_OTHER;
    runtime_breakpoints_take_event(&event);
    debug_event_free(&event);
    return event.kind;
}

/*
 * Runs the process until its threads have made progress, for two reasons. The runtime keeps a
 * removed breakpoint in the code until the last thread that hit it has moved on. And a thread that
 * has reported a module load still has to write to a record that a detach frees.
 */
static void let_threads_move_on(void)
{
    struct progress progress = {.pid = debuggee.pid};
    uint64_t start = now_ns();
    for (uint64_t check_at = 0;
         progress.good_checks < PROGRESS_CHECKS && now_ns() - start < PATIENCE_NS;) {
        enum debug_event_kind kind = run_a_round();
        if (kind == DEBUG_EVENT_BREAKPOINT || kind == DEBUG_EVENT_STEP ||
            (kind == DEBUG_EVENT_LOAD && now_ns() - start < PATIENCE_WITH_LOADS_NS))
            progress.good_checks = 0;
        if (now_ns() < check_at)
            continue;
        debuggee_resume();
        progress_check(&progress);
        check_at = now_ns() + PROGRESS_ROUND_MS * NS_PER_MS;
    }
    progress_free(&progress);
}

/*
 * The runtime does not stop a thread that starts just as the process stops. We wait for such a
 * thread to reach its breakpoint.
 */
static void let_threads_settle(uint64_t deadline)
{
    enum { PAUSE_US = 1000 };
    struct progress progress = {.pid = debuggee.pid};
    for (progress_check(&progress); progress.good_checks < 2 && now_ns() < deadline;
         progress_check(&progress))
        usleep(PAUSE_US);
    progress_free(&progress);
}

/*
 * A removed breakpoint stays in the code while threads are in it. A thread that is about to fault
 * there still needs the protection of runtime_breakpoints.h.
 */
static void let_faults_happen(void)
{
    uint64_t deadline = now_ns() + PATIENCE_NS;
    while (debuggee_stop() && now_ns() < deadline) {
        runtime_breakpoints_prepare_to_run();
        if (!runtime_breakpoints_guard_fault() && !debuggee_has_queued(NULL))
            break;
        debuggee_report_throws(true);
        run_a_round();
    }
    COM(Process, SetAllThreadsDebugState, debuggee.process, THREAD_RUN, NULL);
    debuggee_report_throws(false);
}

static bool is_any_in_breakpoint(void)
{
    ICorDebugThread **threads = threads_list();
    bool found = false;
    for (size_t i = 0; i < arrlenu(threads) && !found; i++)
        found = displaced_step_is_under_way(threads[i]);
    threads_free(threads);
    return found;
}

/*
 * The runtime sets its own breakpoint for each thread that starts, so a thread may be in one even
 * now. We retry until none is.
 */
static void stop_between_breakpoints(void)
{
    uint64_t deadline = now_ns() + PATIENCE_NS;
    while (debuggee_stop() && now_ns() < deadline) {
        let_threads_settle(deadline);
        if (!is_any_in_breakpoint())
            break;
        do
            run_a_round();
        while (debuggee.continues_owed && debuggee_has_queued(NULL));
    }
}

void detach_prepare(bool after_crash, volatile bool *is_clear)
{
    selection_clear();
    debuggee_stop();
    step_end();
    breakpoints_clear();
    assemblies_mark_users(false);
    COM(Process, EnableLogMessages, debuggee.process, FALSE);
    debuggee_report_throws(false);
    *is_clear = true;
    if (!after_crash) {
        let_faults_happen();
        let_threads_move_on();
        stop_between_breakpoints();
    }
    /* The next debugger expects the runtime's default, which is to report throws. */
    debuggee_report_throws(true);
}
