#include "cli/target/target.h"

#include "cli/support/memory.h"
#include "cli/support/message.h"
#include "cli/support/signals.h"
#include "cli/target/agent_environment.h"
#include "cli/target/attach.h"
#include "cli/target/clients.h"
#include "cli/target/process.h"
#include "shared/base/clock.h"
#include "shared/format/settings.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

#define FIRST_ANSWER_NS (10 * NS_PER_S)
#define EXIT_TIMEOUT_NS (2 * NS_PER_S)

bool target_resolve(struct target_choice *choice, struct buffer *arguments)
{
    for (char *const *word = choice->command; word && *word; word++)
        buffer_add(arguments, *word, strlen(*word) + 1);
    if (choice->name)
        choice->pid = attach_find_by_name(choice->name);
    if (choice->pid)
        process_read_arguments(choice->pid, arguments);
    return choice->command || choice->pid;
}

/* Returns NULL on success, or else a message to free. */
static char *prepare_agent(struct target *target, struct target_plan plan)
{
    struct receiver *receiver = &target->receiver;
    const char *variable = plan.fall_back && !attach_error_in_own_environment(BY_DIAGNOSTICS)
                               ? attach_error_in_own_environment(BY_AGENT)
                               : NULL;
    if (variable)
        return xformat("profilers are turned off by %s=0. Unset it, or set it to 1.", variable);
    int error = receiver_listen(receiver);
    if (error)
        return xformat("cannot listen for the agent: %s. corscope needs Unix sockets.",
                       strerror(-error));
    char *self = clients_own_settings();
    char *settings = xformat("socket=%s,token=%s,%s%s%s", receiver->socket_name, receiver->token,
                             self, agent_environment_restriction(plan.collectors), plan.collectors);
    free(self);
    char *reason = agent_environment_set(settings);
    free(settings);
    return reason;
}

static bool prepare_launch(struct target *target, struct target_plan plan)
{
    char *reason = plan.collectors ? prepare_agent(target, plan) : NULL;
    bool failed = reason && !plan.fall_back;
    target->has_agent = plan.collectors && !reason;
    if (failed)
        say("%s", reason);
    else if (reason)
        plan.trace = plan.fall_back(plan.context, reason);
    free(reason);
    int error = plan.trace && !failed ? tracer_listen(&target->tracer, plan.trace) : 0;
    if (error)
        say("cannot open a diagnostic port: %s. Set TMPDIR to a folder that you can write to.",
            strerror(-error));
    return !failed && !error;
}

static bool launch(struct target *target, char *const *arguments)
{
    int error = command_start(&target->command, arguments);
    if (error)
        command_explain_failure(arguments[0], error);
    target->pid = target->command.pid;
    return !error;
}

static void catch_ending_signals(struct target *target)
{
    /* We block these before attaching, so that Ctrl+C cannot leave a copy of the agent on disk. */
    sigset_t ending;
    sigemptyset(&ending);
    sigaddset(&ending, SIGINT);
    sigaddset(&ending, SIGTERM);
    sigaddset(&ending, SIGHUP);
    sigaddset(&ending, SIGQUIT);
    target->signals = signals_block_and_watch(&ending, NULL);
    signal(SIGXFSZ, SIG_IGN);
}

static bool has_answered(const struct receiver *receiver)
{
    return receiver->writer->process_count > 0 || receiver->writer->error;
}

static void await_first_answer(struct target *target)
{
    struct receiver *receiver = &target->receiver;
    uint64_t overdue = now_ns() + FIRST_ANSWER_NS + 2 * RECEIVER_CHECK_INTERVAL_NS;
    bool is_overdue = false;
    while (!has_answered(receiver) && !receiver_is_over(receiver) &&
           !receiver_agents_are_stuck(receiver, FIRST_ANSWER_NS)) {
        if (!is_overdue && now_ns() >= overdue) {
            is_overdue = true;
            say("process %d is slow to answer, but its agent is at work. Ctrl+C gives up.",
                target->pid);
        }
        /*
         * Until the answer is overdue, we leave Ctrl+C pending. It then ends the recording as soon
         * as that begins.
         */
        if (receiver_serve(receiver, &target->signals, is_overdue,
                           now_ns() + RECEIVER_CHECK_INTERVAL_NS))
            return;
    }
}

static struct attach_error start_agent(struct target *target, const char *collectors)
{
    struct receiver *receiver = &target->receiver;
    /* An agent that is releasing the main profiler slot closes new connections, so we try twice. */
    for (int tries = 0;
         tries < 2 && receiver_is_over(receiver) && !receiver->refusal && !has_answered(receiver);
         tries++) {
        int fd = -1;
        struct attach_error failure = attach_agent(target->pid, collectors, &fd);
        if (failure.brief)
            return failure;
        receiver->broken_off = false;
        receiver_add(receiver, fd, true);
        await_first_answer(target);
    }
    return (struct attach_error){0};
}

/* Something else may have the main profiler slot, or the runtime may allow no probes. */
static struct attach_error start_agent_in_any_role(struct target *target, const char *collectors)
{
    struct receiver *receiver = &target->receiver;
    struct attach_error failure = start_agent(target, collectors);
    bool was_refused =
        failure.brief ? strcmp(failure.brief, "refused") == 0 : receiver->refusal != NULL;
    if (!was_refused || !settings_may_spare_slot(collectors))
        return failure;
    free(failure.message);
    struct writer *writer = receiver->writer;
    receiver_close(receiver, false);
    receiver_init(receiver, writer);
    char *settings = xformat(WITHOUT_PROBES "%s", collectors);
    failure = start_agent(target, settings);
    free(settings);
    return failure;
}

static void say_refusal(const struct target *target, const char *settings)
{
    const char *reason = target->receiver.refusal;
    bool is_taken = strcmp(reason, REFUSAL_FULL) == 0 || strcmp(reason, REFUSAL_EXCLUSIVE) == 0;
    struct attached_client *clients = is_taken ? clients_list_by_pid(target->pid) : NULL;
    int uses = 1 << settings_role(settings);
    say("cannot attach to %d: %s.%s", target->pid, reason,
        clients_count(clients, uses) ? " End one, or wait for it."
        : is_taken                   ? " Try again."
                                     : "");
    for (size_t i = 0; i < arrlenu(clients); i++) {
        char *text = client_text(&clients[i]);
        if (clients[i].uses & uses)
            say("  attached: %s", text);
        free(text);
    }
    clients_free(clients);
}

static bool agent_is_recording(const struct target *target, const char *settings)
{
    const struct receiver *receiver = &target->receiver;
    if (receiver->refusal)
        say_refusal(target, settings);
    else if (!has_answered(receiver))
        say("cannot attach to %d: its agent does not answer. The process may have exited, or be "
            "frozen; check with `corscope ps`.",
            target->pid);
    return !receiver->refusal && has_answered(receiver);
}

static bool attach(struct target *target, struct target_plan plan)
{
    catch_ending_signals(target);
    struct attach_error failure = plan.collectors ? start_agent_in_any_role(target, plan.collectors)
                                                  : (struct attach_error){0};
    target->has_agent = plan.collectors && !failure.brief;
    if (target->has_agent && !agent_is_recording(target, plan.collectors))
        return false;
    if (failure.brief && strcmp(failure.brief, ATTACH_ERROR_SILENCE) != 0 && plan.fall_back) {
        struct attach_error second = tracer_attach(
            &target->tracer, plan.fall_back(plan.context, failure.message), target->pid);
        failure.brief = second.brief;
        free(second.message);
    } else if (!failure.brief && plan.trace) {
        failure = tracer_attach(&target->tracer, plan.trace, target->pid);
    }
    if (failure.brief)
        say("cannot attach to %d: %s", target->pid, failure.message);
    free(failure.message);
    return !failure.brief;
}

static void say_how_it_ended(const struct target *target, const char *when, const char *then)
{
    char *how = exit_watch_text(&target->exit);
    say("process %d exited %s: %s.%s", target->pid, when, how, then);
    free(how);
}

static bool attach_and_watch(struct target *target, struct target_plan plan)
{
    exit_watch_open(&target->exit, target->pid);
    bool was_alive = !exit_watch_ended(&target->exit, 0);
    if (attach(target, plan))
        return true;
    if (was_alive && exit_watch_ended(&target->exit, EXIT_TIMEOUT_NS / 20))
        say_how_it_ended(target, "while corscope was attaching", "");
    exit_watch_close(&target->exit);
    return false;
}

bool target_open(struct target *target, const struct target_choice *choice, struct target_plan plan)
{
    *target = (struct target){.pid = choice->pid, .launched = choice->command};
    receiver_init(&target->receiver, plan.writer);
    tracer_init(&target->tracer);
    if (choice->command ? prepare_launch(target, plan) && launch(target, choice->command)
                        : attach_and_watch(target, plan)) {
        if (!target->has_agent)
            clients_mark_tracing(target->pid);
        return true;
    }
    receiver_close(&target->receiver, false);
    tracer_close(&target->tracer);
    return false;
}

static bool is_over(const struct target *target)
{
    const struct writer *writer = target->receiver.writer;
    return target->command.exited || (writer && writer->error) ||
           (target->has_agent ? receiver_is_over(&target->receiver)
                              : tracer_is_over(&target->tracer));
}

enum target_event target_serve(struct target *target, int input, uint64_t deadline)
{
    enum { SIGNALS, INPUT, TRACES };
    const int others[] = {target->launched ? target->command.events : target->signals, input,
                          target->tracer.events};
    while (!is_over(target)) {
        if (now_ns() >= deadline)
            return TARGET_DEADLINE;
        unsigned ready = receiver_serve(&target->receiver, others, COUNT_OF(others), deadline);
        if (ready >> TRACES & 1)
            tracer_serve(&target->tracer);
        if (ready >> SIGNALS & 1) {
            if (!target->launched)
                break;
            command_handle_event(&target->command);
        } else if (ready >> INPUT & 1) {
            return TARGET_INPUT;
        }
    }
    return TARGET_OVER;
}

/* A runtime announces its exit, and ends its traces, a moment before the process ends. */
static bool await_exit(struct target *target)
{
    const struct receiver *receiver = &target->receiver;
    bool is_likely =
        receiver->exit_announced || receiver->broken_off || target->tracer.ended_by_itself;
    return exit_watch_ended(&target->exit, is_likely ? EXIT_TIMEOUT_NS : 0);
}

void target_close(struct target *target)
{
    struct receiver *receiver = &target->receiver;
    /* We check first, since closing can take long, and the exit status may soon be gone. */
    if (!target->launched)
        await_exit(target);
    receiver_close(receiver, target->command.status == 128 + SIGINT);
    tracer_close(&target->tracer);
    if (receiver->writer)
        writer_finish(receiver->writer);
    if (target->launched)
        return;
    bool is_written = !receiver->writer || !receiver->writer->error;
    bool broken_off = target->has_agent ? receiver->broken_off : target->tracer.ended_by_itself;
    if (await_exit(target))
        say_how_it_ended(target, "during the recording",
                         is_written ? " All up to then is kept." : "");
    else if (is_written && (receiver->exit_announced || (broken_off && !target->has_agent)))
        say("process %d began to exit during the recording. All up to then is kept.", target->pid);
    else if (is_written && (broken_off || receiver->unanswered || target->tracer.unanswered))
        say("process %d no longer answers: it is stopped, or has closed %s socket. All up to then "
            "is kept.",
            target->pid, target->has_agent ? "the agent's" : "its diagnostics");
    exit_watch_close(&target->exit);
}

void target_explain_no_trace(const struct target *target, const struct target_choice *choice)
{
    const char *variable = attach_error_in_own_environment(BY_DIAGNOSTICS);
    if (!target->launched)
        say("nothing was traced: process %d sent no events. If it waits for a diagnostic port, "
            "resume it first.",
            target->pid);
    else if (variable)
        say("nothing was traced: diagnostics are turned off by %s=0. Unset it, or set it to 1.",
            variable);
    else
        say("nothing was traced: %s %s a .NET runtime with diagnostics allowed. Either it is not "
            ".NET, or something on the way cleared the environment or turned diagnostics off.",
            choice->command[0], target->command.exited ? "never started" : "has not yet started");
}

int target_fatal_signal(const struct target *target)
{
    int status = target->command.wait_status;
    if (!target->launched)
        return exit_watch_signal(&target->exit);
    return target->command.exited && WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

int target_wait(struct target *target)
{
    if (!target->launched)
        return STATUS_OK;
    if (!target->command.exited)
        say("process %d runs on, no longer %s. Ctrl+C ends it.", target->pid,
            target->has_agent ? "sampled" : "traced");
    command_wait(&target->command);
    /* Like a shell, we do not report these two signals, which are normal ways to end a program. */
    int signal = target_fatal_signal(target);
    if (signal && signal != SIGINT && signal != SIGPIPE) {
        char *how = wait_status_text(target->command.wait_status);
        say("process %d died: %s.", target->pid, how);
        free(how);
    }
    return target->command.status;
}
