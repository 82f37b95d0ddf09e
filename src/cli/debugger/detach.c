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

static enum notice_kind run_a_round(void)
{
    struct notice notice;
    debuggee_resume();
    if (!debuggee_take_notice(&notice, PROGRESS_ROUND_MS))
        return NOTICE_OTHER;
    traps_take_notice(&notice);
    notice_free(&notice);
    return notice.kind;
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
    for (uint64_t look_at = 0;
         progress.good_looks < PROGRESS_LOOKS && now_ns() - start < PATIENCE_NS;) {
        enum notice_kind kind = run_a_round();
        if (kind == NOTICE_BREAKPOINT || kind == NOTICE_STEP ||
            (kind == NOTICE_LOAD && now_ns() - start < PATIENCE_WITH_LOADS_NS))
            progress.good_looks = 0;
        if (now_ns() < look_at)
            continue;
        debuggee_resume();
        progress_look(&progress);
        look_at = now_ns() + PROGRESS_ROUND_MS * NS_PER_MS;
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
    for (progress_look(&progress); progress.good_looks < 2 && now_ns() < deadline;
         progress_look(&progress))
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
    while (debuggee_hold() && now_ns() < deadline) {
        traps_prepare_to_run();
        if (!traps_guard_fault() && !debuggee_has_queued(NULL))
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
        found = passing_is_under_way(threads[i]);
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
    while (debuggee_hold() && now_ns() < deadline) {
        let_threads_settle(deadline);
        if (!is_any_in_breakpoint())
            break;
        do
            run_a_round();
        while (debuggee.holds && debuggee_has_queued(NULL));
    }
}

void detach_prepare(bool after_crash, volatile bool *is_clear)
{
    focus_clear();
    debuggee_hold();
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
