#include "cli/debugger/running.h"

#include "cli/debugger/breakpoints.h"
#include "cli/debugger/debuggee.h"
#include "cli/debugger/displaced_step.h"
#include "cli/debugger/inspect_commands.h"
#include "cli/debugger/link.h"
#include "cli/debugger/runtime_breakpoints.h"
#include "cli/debugger/selection.h"
#include "cli/debugger/types.h"
#include "cli/support/memory.h"

#include <poll.h>

enum { GUARD_ROUND_MS = 10 };

int worker_signals = -1;

static struct {
    bool has_started;
    bool has_thread;
    const struct assembly *program; /* set while the process is held before Main */
    /*
     * A thread whose stop we have shown, and that has more events queued for the same place. We
     * must not stop for those again.
     */
    uint32_t echoing_thread;
    uint32_t shown_thread;
} run;

/* Which frame to select and print at a stop. With the last two, it need not have a source line. */
enum shown_frame { SHOW_USERS, SHOW_INNERMOST, SHOW_OUTSIDE_FRAMEWORK };

static void show_stop(ICorDebugThread *thread, const char *heading, enum shown_frame shown)
{
    step_end();
    breakpoints_announce();
    selection_set_thread(thread);
    for (size_t i = 0; shown != SHOW_USERS && i < selection.frame_index; i++) {
        const struct assembly *assembly = selection.frames[i].assembly;
        if (shown == SHOW_INNERMOST ||
            (!assembly_is_framework(assembly) && !assembly_is_users(assembly)))
            selection_set_frame(i);
    }
    inspect_stop(heading, *heading || thread_id(thread) != run.shown_thread);
    run.shown_thread = thread_id(thread);
}

static void show_exception(ICorDebugThread *thread, const char *kind)
{
    char *text = exception_text(thread);
    tell("%s %s", kind, text);
    free(text);
    show_stop(thread, "Thrown in ", SHOW_OUTSIDE_FRAMEWORK);
}

static void show_pause(void)
{
    ICorDebugThread **threads = threads_list();
    if (threads)
        show_stop(thread_to_show(threads), "Paused in ", SHOW_USERS);
    threads_free(threads);
}

static void take_load(ICorDebugModule *module)
{
    const struct assembly *assembly = assemblies_add(module);
    if (debuggee.launched && !run.has_started && pe_entry_point(&assembly->pe))
        run.program = assembly;
    breakpoints_on_load(assembly);
    step_on_load();
}

static void take_pdb(const struct debug_event *event)
{
    struct assembly *assembly = assemblies_find(event->subject);
    if (!assembly || !assembly->may_get_pdb)
        return;
    breakpoints_on_unload(assembly);
    assembly_give_pdb(assembly, (struct span){(const uint8_t *)event->text, event->detail});
    breakpoints_on_load(assembly);
    step_on_load();
}

static void take_unload(ICorDebugModule *module)
{
    struct assembly *assembly = assemblies_find(module);
    if (!assembly)
        return;
    assembly->is_unloading = true;
    breakpoints_on_unload(assembly);
    step_on_unload(assembly);
    types_forget();
    assemblies_remove(assembly);
}

static void print_log(const char *text)
{
    for (size_t size; *text;
         text += size + (text[size] == '\r') + (text[size + (text[size] == '\r')] == '\n')) {
        size = strcspn(text, "\r\n");
        tell("Log: %.*s", (int)size, text);
    }
}

static bool take_hit(const struct debug_event *event)
{
    unsigned number = event->kind == DEBUG_EVENT_STEP ? 0 : breakpoints_hit_by(event);
    if (number && event->kind == DEBUG_EVENT_BREAKPOINT &&
        thread_id(event->thread) == run.echoing_thread)
        return false;
    char *heading =
        xformat(event->kind == DEBUG_EVENT_THROW ? "Catchpoint %u," : "Breakpoint %u, ", number);
    bool stops = number || (event->kind != DEBUG_EVENT_THROW && step_take_event(event));
    if (stops && event->kind == DEBUG_EVENT_THROW)
        show_exception(event->thread, heading);
    else if (stops)
        show_stop(event->thread, number ? heading : "", number ? SHOW_INNERMOST : SHOW_USERS);
    free(heading);
    return stops;
}

/* Returns whether the process is to stay stopped. */
static bool take(const struct debug_event *event)
{
    switch (event->kind) {
    case DEBUG_EVENT_BREAKPOINT:
    case DEBUG_EVENT_STEP:
    case DEBUG_EVENT_THROW:
        return take_hit(event);
    case DEBUG_EVENT_BREAK:
        show_stop(event->thread, "Debugger.Break() in ", SHOW_OUTSIDE_FRAMEWORK);
        return true;
    case DEBUG_EVENT_UNHANDLED:
        show_exception(event->thread, "Unhandled exception");
        return true;
    case DEBUG_EVENT_ERROR:
        tell_note("the debugging library has failed (error 0x%08x). `detach`, and attach again.",
                  event->detail);
        return true;
    case DEBUG_EVENT_UNBOUND:
        breakpoints_on_unbound(event);
        return false;
    case DEBUG_EVENT_LOAD:
        take_load(event->subject);
        return false;
    case DEBUG_EVENT_UNLOAD:
        take_unload(event->subject);
        return false;
    case DEBUG_EVENT_PDB:
        take_pdb(event);
        return false;
    case DEBUG_EVENT_THREAD:
        run.has_thread = true;
        thread_number(event->thread);
        return false;
    case DEBUG_EVENT_LOG:
        print_log(event->text);
        return false;
    default:
        return false;
    }
}

static bool is_at_start(void)
{
    return !run.has_started &&
           (debuggee.launched ? run.program != NULL : run.has_thread && !debuggee_has_queued(NULL));
}

static bool take_next_event(void)
{
    struct debug_event event;
    if (!debuggee_take_event(&event, 0))
        return false;
    if (event.kind == DEBUG_EVENT_BREAKPOINT || event.kind == DEBUG_EVENT_STEP ||
        (event.kind == DEBUG_EVENT_THREAD && run.has_started))
        displaced_step_note_breakpoint(event.thread);
    if (runtime_breakpoints_take_event(&event)) {
        debug_event_free(&event);
        return false;
    }
    link_may_drop = event.kind == DEBUG_EVENT_LOG || event.kind == DEBUG_EVENT_LOAD ||
                    event.kind == DEBUG_EVENT_PDB || event.kind == DEBUG_EVENT_UNBOUND;
    bool stops = take(&event);
    link_may_drop = false;
    uint32_t thread = thread_id(event.thread);
    if (stops || (thread && thread == run.echoing_thread))
        run.echoing_thread = thread && debuggee_has_queued(event.thread) ? thread : 0;
    debug_event_free(&event);
    return stops || is_at_start();
}

static enum run_end run_until_stop(void)
{
    run.program = run.has_started ? NULL : run.program;
    for (;;) {
        selection_clear();
        runtime_breakpoints_prepare_to_run();
        if (run.has_started && debuggee.continues_owed)
            breakpoints_ask_for_throws();
        debuggee_resume();
        struct pollfd ready[] = {{.fd = worker_link, .events = POLLIN},
                                 {.fd = worker_signals, .events = POLLIN},
                                 {.fd = debug_events_descriptor(), .events = POLLIN}};
        if (poll(ready, COUNT_OF(ready), runtime_breakpoints_guard_fault() ? GUARD_ROUND_MS : -1) ==
            0)
            debuggee_stop();
        struct buffer text = {0};
        enum link_kind asked = ready[0].revents ? link_receive(worker_link, &text) : LINK_LINE;
        buffer_free(&text);
        if (asked == LINK_CLOSED || ready[1].revents)
            return RUN_ABANDONED;
        if (asked == LINK_INTERRUPT && run.has_started && debuggee_stop()) {
            step_end();
            show_pause();
            return RUN_INTERRUPTED;
        }
        if (take_next_event())
            return RUN_STOPPED;
    }
}

enum run_end run_on(void)
{
    enum run_end end = run_until_stop();
    link_send(worker_link, LINK_STOPPED, (struct span){0});
    return end;
}

enum run_end run_to_start(void)
{
    enum run_end end = run_until_stop();
    run.has_started = true;
    if (end == RUN_ABANDONED)
        return end;
    COM(Process, EnableLogMessages, debuggee.process, TRUE);
    debuggee_report_throws(false);
    if (run.program) {
        tell_note("process %d is held before Main. Set a `break`, and `continue`.", debuggee.pid);
        return end;
    }
    tell_note("attached to process %d. It is paused until `continue` or `detach`.", debuggee.pid);
    if (!selection.thread)
        show_pause();
    return end;
}

static bool begin_in_selected_frame(enum step_kind kind)
{
    const struct frame *frame = selected_frame();
    return frame && frame->is_awaiting
               ? step_begin_awaiting(kind, selection.frames, selection.frame_index)
               : step_begin(kind, selection.own_frames, frame ? frame->position : 0,
                            thread_id(selection.thread));
}

enum run_end run_step(enum step_kind kind)
{
    const struct assembly *program = run.program;
    if (program && kind != STEP_OUT) {
        uint32_t written = pdb_entry_point(&program->pdb.tables);
        step_to_method(program, written ? written : pe_entry_point(&program->pe));
    } else if (!begin_in_selected_frame(kind)) {
        return RUN_INTERRUPTED;
    }
    run.shown_thread = thread_id(selection.thread);
    return run_on();
}
