#include "debugger/leaving.h"

#include "base/clock.h"
#include "debugger/breakpoints.h"
#include "debugger/debuggee.h"
#include "debugger/focus.h"
#include "debugger/passing.h"
#include "debugger/progress.h"
#include "debugger/stepping.h"
#include "support/memory.h"

#define PATIENCE_NS (5 * NS_PER_S)

/* Returns whether a thread was still on its way out of a breakpoint or a step. */
static bool run_a_round(void)
{
    struct notice notice;
    debuggee_resume();
    if (!debuggee_take_notice(&notice, PROGRESS_ROUND_MS))
        return false;
    bool is_hit = notice.kind == NOTICE_BREAKPOINT || notice.kind == NOTICE_STEP;
    notice_free(&notice);
    return is_hit;
}

/* A breakpoint stays in the code until the last thread that has hit it has moved on. */
static void let_threads_move_on(void)
{
    struct progress progress = {.pid = debuggee.pid};
    uint64_t deadline = now_ns() + PATIENCE_NS;
    for (uint64_t look_at = 0; progress.good_looks < PROGRESS_LOOKS && now_ns() < deadline;) {
        if (run_a_round())
            progress.good_looks = 0;
        if (now_ns() < look_at)
            continue;
        debuggee_resume();
        progress_look(&progress);
        look_at = now_ns() + PROGRESS_ROUND_MS * NS_PER_MS;
    }
    progress_free(&progress);
}

static bool is_any_passing(void)
{
    ICorDebugThread **threads = threads_list();
    bool found = false;
    for (size_t i = 0; i < arrlenu(threads) && !found; i++)
        found = passing_is_under_way(threads[i]);
    threads_free(threads);
    return found;
}

/* The runtime has a breakpoint of its own for each thread that starts, so there can be new ones. */
static void stop_between_breakpoints(void)
{
    uint64_t deadline = now_ns() + PATIENCE_NS;
    while (debuggee_hold() && is_any_passing() && now_ns() < deadline)
        run_a_round();
}

void leaving_prepare(bool after_crash)
{
    focus_clear();
    debuggee_hold();
    step_end();
    breakpoints_clear();
    assemblies_mark_users(false);
    COM(Process, EnableLogMessages, debuggee.process, FALSE);
    debuggee_report_throws(false);
    if (!after_crash) {
        if (debuggee.has_had_traps)
            let_threads_move_on();
        stop_between_breakpoints();
    }
    /* The next debugger expects the runtime's default. */
    debuggee_report_throws(true);
}
