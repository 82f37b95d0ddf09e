#include "cli/debugger/worker.h"

#include "cli/debugger/commands.h"
#include "cli/debugger/debuggee.h"
#include "cli/debugger/detach.h"
#include "cli/debugger/link.h"
#include "cli/debugger/relay.h"
#include "cli/debugger/running.h"
#include "cli/support/memory.h"
#include "cli/support/signals.h"
#include "cli/target/attach.h"
#include "cli/target/helper.h"
#include "cli/target/start_up_hold.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

static struct start_up_hold hold;
static volatile bool has_served;
static volatile bool is_clear;

_Noreturn static void leave(enum link_kind last)
{
    /* Two threads can get here. The first sends the final message, and the other blocks. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    /* Kill it here, since nobody else may: a launched process cannot continue without us. */
    if (debuggee.launched && (last == LINK_QUIT || last == LINK_FAILED))
        kill(debuggee.pid, SIGKILL);
    start_up_hold_release(&hold);
    relay_send_last(last);
    _exit(0);
}

/*
 * The library may wait forever on a process that has died, so a separate thread watches for its
 * exit.
 */
static void *await_exit(void *nothing)
{
    enum { PAUSE_MS = 50 };
    struct pollfd process = {.fd = process_open_exit_event(debuggee.pid), .events = POLLIN};
    while (!process_has_ended(debuggee.pid) &&
           poll(&process, 1, process.fd < 0 ? PAUSE_MS : -1) <= 0)
        continue;
    leave(LINK_EXITED);
    return nothing;
}

/* Waits for a message from the command. Returns false if we are to detach. */
static bool await_link(int timeout_ms, enum link_kind *kind, struct buffer *text)
{
    struct pollfd ready[] = {{.fd = worker_link, .events = POLLIN},
                             {.fd = worker_signals, .events = POLLIN}};
    poll(ready, COUNT_OF(ready), timeout_ms);
    *kind = ready[1].revents   ? LINK_CLOSED
            : ready[0].revents ? link_receive(worker_link, text)
                               : LINK_READY;
    return *kind != LINK_CLOSED;
}

static void await_runtime(int gate)
{
    enum { TURN_MS = 20, TURNS_BEFORE_HINT = 250 };
    if (!start_up_hold_prepare(&hold, debuggee.pid) || write(gate, "", 1) != 1) {
        tell_note(
            "cannot hold the command at its start: %s. That needs a writable /dev/shm; attach "
            "with -p instead.",
            strerror(errno));
        leave(LINK_FAILED);
    }
    close(gate);
    struct buffer text = {0};
    enum link_kind kind;
    for (unsigned turn = 0; !start_up_hold_await(&hold, TURN_MS); turn++) {
        if (!await_link(0, &kind, &text) || kind == LINK_INTERRUPT)
            leave(kind == LINK_INTERRUPT ? LINK_QUIT : LINK_DETACHED);
        if (turn == TURNS_BEFORE_HINT)
            tell_note("process %d has not started .NET yet. If it is a script, it must `exec` the "
                      "program. Ctrl+C gives up.",
                      debuggee.pid);
    }
    buffer_free(&text);
}

static struct attach_error examine(const struct process *process)
{
    return debuggee.launched ? (struct attach_error){0} : attach_error_for_debugger(process);
}

static struct attach_error reach(const struct diagnostics *diagnostics, void *context)
{
    (void)context;
    struct runtime_place place = {0};
    struct attach_error failure = debuggable_locate(diagnostics->process, &place);
    if (!failure.brief)
        failure = debuggable_claim(diagnostics->process);
    if (!failure.brief)
        failure.brief = failure.message = debuggee_connect(diagnostics->process, &place);
    free(place.library);
    return failure;
}

static enum command_end serve(void)
{
    struct buffer line = {0};
    enum command_end end = run_to_start() == RUN_ABANDONED ? COMMAND_DETACH : COMMAND_DONE;
    while (end == COMMAND_DONE) {
        has_served = true;
        link_send(worker_link, LINK_READY, (struct span){0});
        enum link_kind kind;
        while (await_link(-1, &kind, &line) && kind != LINK_LINE)
            continue;
        end = kind == LINK_LINE ? command_run(buffer_text(&line)) : COMMAND_DETACH;
    }
    buffer_free(&line);
    return end;
}

static sigjmp_buf recovery;

/*
 * The library can crash on data that it reads. We jump back to the main thread's recovery point, so
 * that we can still remove the breakpoints before the detach.
 */
static void on_crash(int signal)
{
    enum { PATIENCE_S = 5 };
    if (signals_is_main_thread()) {
        alarm(PATIENCE_S);
        siglongjmp(recovery, signal);
    }
    signals_send_to_main_thread(signal);
    for (;;)
        pause();
}

static void catch_crashes(void)
{
    static uint8_t stack[64 << 10];
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof(stack)}, NULL);
    for (size_t i = 0; i < COUNT_OF(crashes); i++)
        sigaction(crashes[i], &(struct sigaction){.sa_handler = on_crash, .sa_flags = SA_ONSTACK},
                  NULL);
}

_Noreturn static void serve_and_leave(void)
{
    /* We do not restore the signal mask, so the same signal a second time kills the worker. */
    volatile bool has_crashed = false;
    if (sigsetjmp(recovery, false)) {
        if (is_clear && !has_crashed)
            leave(LINK_DETACHED);
        has_crashed = true;
        if (!has_served)
            leave(LINK_RESCUED);
        tell_note("the debugger has crashed, and is detaching. Please report the last command.");
    } else {
        catch_crashes();
        if (serve() == COMMAND_QUIT && debuggee.launched)
            leave(LINK_QUIT);
    }
    detach_prepare(has_crashed, &is_clear);
    leave(has_crashed ? LINK_RESCUED : LINK_DETACHED);
}

static void take_over_signals(void)
{
    sigset_t leaving;
    sigemptyset(&leaving);
    sigaddset(&leaving, SIGTERM);
    sigaddset(&leaving, SIGHUP);
    sigaddset(&leaving, SIGINT);
    sigaddset(&leaving, SIGQUIT);
    worker_signals = signals_block_and_watch(&leaving, NULL);
    signal(SIGPIPE, SIG_IGN);
}

_Noreturn static void work(int gate)
{
    helper_begin("clr-debugger", worker_link, gate);
    for (int fd = 0; fd >= 0 && fd < STDERR_FILENO;)
        fd = open("/dev/null", O_RDWR);
    setsid();
    take_over_signals();
    pthread_t lookout;
    if (debuggee.launched) {
        pthread_create(&lookout, NULL, await_exit, NULL);
        await_runtime(gate);
    }
    struct attach_error failure = attach_by(debuggee.pid, examine, reach, NULL);
    if (failure.brief) {
        tell_note("cannot debug process %d: %s", debuggee.pid, failure.message);
        leave(LINK_FAILED);
    }
    if (!debuggee.launched)
        pthread_create(&lookout, NULL, await_exit, NULL);
    start_up_hold_release(&hold);
    serve_and_leave();
}

int worker_start(pid_t target, int gate, bool is_physical)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return -errno;
    pid_t pid = fork();
    if (pid == 0) {
        worker_link = ends[1];
        debuggee =
            (struct debuggee){.pid = target, .launched = gate >= 0, .is_physical = is_physical};
        work(gate);
    }
    int result = pid < 0 ? -errno : ends[0];
    close(ends[1]);
    return result;
}
