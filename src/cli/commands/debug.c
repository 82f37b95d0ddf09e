#include "cli/commands/line_reader.h"
#include "cli/commands/target_options.h"
#include "cli/commands/verbs.h"
#include "cli/debugger/link.h"
#include "cli/debugger/precompiled.h"
#include "cli/debugger/worker.h"
#include "cli/support/memory.h"
#include "cli/support/message.h"
#include "cli/target/attach.h"
#include "cli/target/command.h"
#include "cli/target/exit_watch.h"
#include "cli/target/held_command.h"
#include "shared/base/clock.h"
#include "shared/base/path.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PHYSICAL = 256 };

static const struct option_spec option_specs[] = {
    TARGET_OPTIONS,
    {PHYSICAL, "physical", NULL, .help = "each thread's own frames, in place of async callers"},
    {0},
};

const struct verb_spec debug_spec = {
    .name = "debug",
    .run = verb_debug,
    .summary = "stop at a line, step, and look at variables",
    .usage = "[--physical] (-p PID | --name NAME | -- COMMAND [ARGS])",
    .description =
        "A debugger with gdb's words. It pauses a running process, or holds a command before Main\n"
        "with optimisations off. However it ends, the breakpoints come out and the process runs "
        "on.",
    .options = option_specs,
    .notes = "  break Cart.cs:42 if quantity > 5    catch TYPE    delete    info breakpoints\n"
             "  continue    next    step    finish    Ctrl+C pauses\n"
             "  backtrace    frame N    threads    thread N    list\n"
             "  locals    args    print order.Lines[2].Price\n"
             "  help    detach    quit\n"
             "\n"
             "Piped commands run in order, and the end of the input detaches.",
    .examples = {{"-p 1234", "pause a running process"},
                 {"-- dotnet app.dll", "start at the beginning"}},
};

#define TIMEOUT_NS (15 * NS_PER_S)

static volatile sig_atomic_t interrupted;
static volatile sig_atomic_t ending_signal;

static struct {
    pid_t pid;
    const char *launched;   /* the program, or NULL after attaching */
    struct exit_watch exit; /* used only after attaching */
    bool is_physical;
    bool was_alive;
    int link;
    bool was_ready;
    bool is_detaching;
    bool output_failed;
    bool has_pending_pause; /* a Ctrl+C is waiting for earlier commands to run */
    uint64_t deadline;      /* when the worker's answer is overdue; zero for no limit */
} session;

static void note_signal(int signal)
{
    if (signal == SIGINT)
        interrupted = true;
    else if (signal != SIGCHLD)
        ending_signal = signal;
}

/* We do not set SA_RESTART, so that a signal also interrupts a write to a full pipe. */
static void catch_signals(void)
{
    static const int caught[] = {SIGINT, SIGTERM, SIGHUP, SIGCHLD};
    for (size_t i = 0; i < COUNT_OF(caught); i++) {
        bool stays_ignored = caught[i] == SIGHUP && signal(SIGHUP, SIG_IGN) == SIG_IGN;
        if (!stays_ignored)
            sigaction(caught[i], &(struct sigaction){.sa_handler = note_signal}, NULL);
    }
    signal(SIGPIPE, SIG_IGN);
}

/* Like ppoll(), but returns at once if a signal has arrived that we have not handled yet. */
static void await_any(struct pollfd *ready, size_t count, const struct timespec *timeout)
{
    sigset_t all;
    sigset_t original;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &original);
    if (!interrupted && (!ending_signal || session.is_detaching))
        ppoll(ready, count, timeout, &original);
    sigprocmask(SIG_SETMASK, &original, NULL);
}

static void ask_to_detach(void)
{
    if (session.is_detaching)
        return;
    shutdown(session.link, SHUT_WR);
    session.is_detaching = true;
    session.deadline = now_ns() + TIMEOUT_NS;
}

static void print_output(struct span text)
{
    while (text.size && !session.output_failed && !ending_signal) {
        ssize_t size = write(STDOUT_FILENO, text.data, text.size);
        session.output_failed = size < 0 && errno != EINTR && errno != EAGAIN;
        if (session.output_failed && errno != EPIPE)
            say("cannot write the output: %s. Send it elsewhere.", strerror(errno));
        if (size < 0 && errno == EAGAIN)
            poll(&(struct pollfd){.fd = STDOUT_FILENO, .events = POLLOUT}, 1, -1);
        text = span_from(text, size > 0 ? (size_t)size : 0);
    }
}

static void send_interrupt(void)
{
    link_send(session.link, LINK_INTERRUPT, (struct span){0});
    session.deadline = session.deadline ? session.deadline : now_ns() + TIMEOUT_NS;
}

static void pass_signals_on(void)
{
    if (interrupted) {
        interrupted = false;
        session.has_pending_pause = true;
        if (isatty(STDERR_FILENO))
            fputc('\n', stderr);
        send_interrupt();
    }
    if (ending_signal || session.output_failed)
        ask_to_detach();
}

/*
 * Prints what the worker sends until it is ready for a command or has ended, and returns that last
 * message's kind. Returns LINK_INTERRUPT if the deadline passes first.
 */
static enum link_kind await_answer(void)
{
    struct buffer text = {0};
    enum link_kind kind = LINK_OUTPUT;
    while (kind == LINK_OUTPUT || kind == LINK_NOTE || kind == LINK_STOPPED ||
           (kind == LINK_READY && session.is_detaching)) {
        pass_signals_on();
        struct pollfd link = {.fd = session.link, .events = POLLIN};
        await_any(&link, 1, session.deadline ? &(struct timespec){.tv_sec = 1} : NULL);
        if (!link.revents) {
            kind = session.deadline && now_ns() > session.deadline ? LINK_INTERRUPT : kind;
            continue;
        }
        kind = link_receive(session.link, &text);
        if (kind == LINK_OUTPUT)
            print_output(buffer_span(&text));
        else if (kind == LINK_NOTE)
            say("%s", buffer_text(&text));
        session.has_pending_pause &= kind != LINK_STOPPED;
    }
    session.deadline = 0;
    buffer_free(&text);
    return kind;
}

/*
 * Waits for the user's input. While the worker is idle, it sends a message only if the process has
 * exited.
 */
static enum line_wait await_input(void)
{
    for (;;) {
        struct pollfd ready[] = {{.fd = session.link, .events = POLLIN},
                                 {.fd = STDIN_FILENO, .events = POLLIN}};
        /*
         * A Ctrl+C applies only to the commands that were sent before it, so we forget it once no
         * input is left.
         */
        if (session.has_pending_pause && poll(&ready[1], 1, 0) == 0)
            session.has_pending_pause = false;
        await_any(ready, COUNT_OF(ready), NULL);
        bool discards = false;
        if (interrupted) {
            interrupted = false;
            discards = isatty(STDIN_FILENO);
            session.has_pending_pause = !discards;
        }
        if (ending_signal || session.output_failed || ready[0].revents)
            return LINE_GIVE_UP;
        if (discards || ready[1].revents)
            return discards ? LINE_DISCARD : LINE_INPUT;
    }
}

/*
 * The debugging library of .NET 8 crashes if we attach while the process is loading a collectible
 * assembly. In a program that does little else, that happens in one try out of three, so we try
 * again.
 */
static enum link_kind await_start(void)
{
    enum { TRIES = 20 };
    for (int tries = 1;; tries++) {
        session.deadline = session.launched ? 0 : now_ns() + TIMEOUT_NS;
        enum link_kind kind = await_answer();
        if (kind != LINK_RESCUED)
            return kind;
        bool tries_again = !session.launched && !session.is_detaching && tries < TRIES;
        int link = tries_again ? worker_start(session.pid, -1, session.is_physical) : -1;
        if (link < 0) {
            say("the debugging library has crashed while attaching. Please report that.");
            return kind;
        }
        close(session.link);
        session.link = link;
    }
}

static enum link_kind run_commands(void)
{
    struct buffer line = {0};
    line_reader_open(await_input);
    enum link_kind kind = await_start();
    for (; kind == LINK_READY; kind = await_answer()) {
        session.was_ready = true;
        bool has_line;
        while ((has_line = line_reader_next(&line)) && line.size > LINK_MAX_TEXT)
            say("a command may have %d bytes, and this has %zu. Is the input a script?",
                LINK_MAX_TEXT, line.size);
        if (has_line)
            link_send(session.link, LINK_LINE, buffer_span(&line));
        else
            ask_to_detach();
        if (has_line && session.has_pending_pause)
            send_interrupt();
    }
    line_reader_close();
    buffer_free(&line);
    return kind;
}

/*
 * Waits for the launched command, and returns its status from waitpid(). The command ignores
 * SIGINT, so we pass a Ctrl+C on as SIGTERM.
 */
static int await_command(void)
{
    int status = 0;
    session.is_detaching = false;
    while (waitpid(session.pid, &status, WNOHANG) == 0) {
        if (interrupted || ending_signal)
            kill(session.pid, ending_signal ? ending_signal : SIGTERM);
        interrupted = ending_signal = 0;
        await_any(NULL, 0, &(struct timespec){.tv_nsec = 100 * NS_PER_MS});
    }
    return status;
}

static void print_result(char *line)
{
    print_output(span_of_string(line));
    free(line);
}

/* Frees `how`. */
static void say_how_it_ended(char *how)
{
    say("process %d exited while it was being debugged: %s.", session.pid, how);
    free(how);
}

static int conclude_attached_exit(void)
{
    bool is_known = exit_watch_ended(&session.exit, NS_PER_S) && session.exit.has_status;
    print_result(xformat("Process %d exited\n", session.pid));
    if (!is_known || session.exit.wait_status)
        say_how_it_ended(exit_watch_text(&session.exit));
    return exit_watch_signal(&session.exit) ? STATUS_FAILURE
           : ending_signal                  ? 128 + ending_signal
                                            : STATUS_OK;
}

static int conclude_launch(bool has_exited)
{
    int wait_status = await_command();
    int status = command_status(wait_status);
    if (has_exited && WIFSIGNALED(wait_status))
        say_how_it_ended(wait_status_text(wait_status));
    if (has_exited && !session.was_ready) {
        say("%s exited with status %d before it reached a Main. Either it is not .NET, or it "
            "failed to start, or it is a script that must `exec` the program.",
            session.launched, status);
        return STATUS_FAILURE;
    }
    if (has_exited)
        print_result(xformat("Process %d exited with status %d\n", session.pid, status));
    return status;
}

static int conclude(enum link_kind last)
{
    if (session.was_alive && (last == LINK_EXITED || exit_watch_ended(&session.exit, 0)))
        return conclude_attached_exit();
    if (last == LINK_INTERRUPT)
        say("process %d does not answer: it is stopped, or badly overloaded. A helper will detach "
            "from it once it does.",
            session.pid);
    else if (last == LINK_CLOSED)
        say("the debugger's helpers have been killed. If process %d is frozen, restart it.",
            session.pid);
    else if (last == LINK_DETACHED || last == LINK_RESCUED)
        say("detached from process %d, which runs on.", session.pid);
    else if (last == LINK_QUIT)
        say("ended process %d.", session.pid);
    if (last != LINK_EXITED && last != LINK_DETACHED)
        return last == LINK_QUIT ? STATUS_OK : STATUS_FAILURE;
    if (session.launched)
        return conclude_launch(last == LINK_EXITED);
    return ending_signal ? 128 + ending_signal : STATUS_OK;
}

static bool may_launch(char *const *command)
{
    const char *variable = attach_error_in_own_environment(BY_DEBUGGER);
    bool is_sdk = strcmp(path_base(command[0]), "dotnet") == 0 && command[1] &&
                  (strcmp(command[1], "run") == 0 || strcmp(command[1], "test") == 0 ||
                   strcmp(command[1], "watch") == 0);
    if (variable)
        say("debugging is turned off by %s=0. Unset it, or set it to 1.", variable);
    else if (is_sdk)
        say("`dotnet %s` runs your program in another process. Build it and debug `dotnet "
            "app.dll`, "
            "or attach with -p.",
            command[1]);
    return !variable && !is_sdk;
}

static int debug(const struct target_choice *choice)
{
    if (choice->command)
        precompiled_avoid(choice->command);
    struct held_command held = {.pid = choice->pid, .gate = -1};
    int error =
        choice->command ? held_command_start(&held, choice->command, isatty(STDIN_FILENO)) : 0;
    session.pid = held.pid;
    session.launched = choice->command ? choice->command[0] : NULL;
    if (!choice->command) {
        session.was_alive =
            exit_watch_open(&session.exit, session.pid) && !exit_watch_ended(&session.exit, 0);
    }
    session.link = error ? error : worker_start(held.pid, held.gate, session.is_physical);
    if (session.link < 0) {
        say("cannot start the debugger: %s. Check the limits on processes and files.",
            strerror(-session.link));
        return STATUS_FAILURE;
    }
    catch_signals();
    if (choice->command && (error = held_command_outcome(&held))) {
        command_explain_failure(choice->command[0], error);
        return STATUS_FAILURE;
    }
    return conclude(run_commands());
}

int verb_debug(int argc, char **argv)
{
    struct target_choice choice = {0};
    for (int option; (option = options_next(argc, argv, &debug_spec)) != OPTION_END;) {
        if (option == OPTION_HELP)
            return STATUS_OK;
        if (option == PHYSICAL)
            session.is_physical = true;
        else if (!target_take_option(&choice, "debug", option))
            return STATUS_USAGE;
    }
    if (!target_take_rest(&choice, argc, argv))
        return STATUS_USAGE;
    if (choice.name)
        choice.pid = attach_find_by_name(choice.name);
    return (choice.command ? may_launch(choice.command) : choice.pid) ? debug(&choice)
                                                                      : STATUS_FAILURE;
}
