#include "debugger/leaving.h"

#include "base/clock.h"
#include "base/idmap.h"
#include "debugger/breakpoints.h"
#include "debugger/debuggee.h"
#include "debugger/focus.h"
#include "debugger/link.h"
#include "debugger/stepping.h"
#include "support/memory.h"

enum { ROUND_MS = 10, QUIET_ROUNDS = 3, TICKS_TO_RUN = 2 };

#define PATIENCE_NS (5 * NS_PER_S)

/* Whether each thread is asleep, or has run since it was first seen. */
static bool have_all_run(struct idmap *first_ticks)
{
    struct thread_progress *threads = process_threads(debuggee.pid);
    bool all = true;
    for (size_t i = 0; i < arrlenu(threads); i++) {
        uint64_t tid = (uint64_t)threads[i].tid;
        if (!idmap_get(first_ticks, tid))
            must(idmap_put(first_ticks, tid, threads[i].cpu_ticks + TICKS_TO_RUN));
        all &= threads[i].state == 'S' || threads[i].cpu_ticks >= idmap_get(first_ticks, tid);
    }
    arrfree(threads);
    return all;
}

/*
 * A thread passes a breakpoint by single-stepping a copy of the instruction. It can be stopped in
 * the middle of that, and the runtime frees the copy at a detach: the thread would then crash. No
 * call tells whether one is there, so the process runs without breakpoints until all have moved on.
 */
static void let_threads_move_on(void)
{
    struct idmap first_ticks = {0};
    uint64_t deadline = now_ns() + PATIENCE_NS;
    for (int quiet = 0; quiet < QUIET_ROUNDS && now_ns() < deadline;) {
        struct notice notice;
        debuggee_resume();
        bool was_stopped = debuggee_take_notice(&notice, ROUND_MS);
        quiet = !was_stopped && have_all_run(&first_ticks) ? quiet + 1 : 0;
        if (was_stopped)
            notice_free(&notice);
    }
    idmap_free(&first_ticks);
}

bool leaving_detach(bool after_crash)
{
    focus_clear();
    debuggee_hold();
    step_end();
    breakpoints_clear();
    assemblies_mark_users(false);
    COM(Process, EnableLogMessages, debuggee.process, FALSE);
    debuggee_report_throws(false);
    if (!after_crash)
        let_threads_move_on();
    debuggee_hold();
    /* The next debugger expects the runtime's default. */
    debuggee_report_throws(true);
    HRESULT status = COM(Process, Detach, debuggee.process);
    if (FAILED(status) && !process_has_ended(debuggee.pid))
        tell_note("cannot detach from process %d (error 0x%08x). If it stays frozen, restart it.",
                  debuggee.pid, (unsigned)status);
    return SUCCEEDED(status);
}
