#include "target/target.h"

#include "base/clock.h"
#include "support/file.h"
#include "support/memory.h"
#include "support/message.h"
#include "target/agent_environment.h"
#include "target/attach.h"
#include "target/process.h"

#include <errno.h>
#include <sys/signalfd.h>
#include <unistd.h>

#define FIRST_ANSWER_NS (10 * NS_PER_S)

bool target_resolve(struct target_choice *choice, struct buffer *arguments)
{
    for (char *const *word = choice->command; word && *word; word++)
        buffer_add(arguments, *word, strlen(*word) + 1);
    if (choice->name)
        choice->pid = attach_find_by_name(choice->name);
    if (choice->pid) {
        char *path = xformat("/proc/%d/cmdline", choice->pid);
        file_read(path, arguments);
        free(path);
    }
    return choice->command || choice->pid;
}

static bool launch(struct target *target, char *const *arguments, const char *collectors)
{
    struct receiver *receiver = &target->receiver;
    int error = receiver_listen(receiver);
    if (error) {
        say("cannot listen for the agent: %s. corscope needs Unix sockets.", strerror(-error));
        return false;
    }
    char *settings =
        xformat("socket=%s,token=%s,%s", receiver->socket_name, receiver->token, collectors);
    bool ready = agent_environment_set(settings);
    free(settings);
    if (!ready)
        return false;
    error = command_start(&target->command, arguments);
    if (error && strstr(arguments[0], ".dll"))
        say("cannot run %s: %s. An assembly is run as `dotnet %s`.", arguments[0], strerror(-error),
            arguments[0]);
    else if (error)
        say("cannot run %s: %s. Check %s.", arguments[0], strerror(-error),
            error == -ENOENT ? "its name and PATH" : "that it is an executable file");
    target->pid = target->command.pid;
    return !error;
}

static bool attach(struct target *target, const char *collectors)
{
    /* Blocked from the start, so that Ctrl+C cannot leave a copy of the agent behind. */
    sigset_t ending;
    sigemptyset(&ending);
    sigaddset(&ending, SIGINT);
    sigaddset(&ending, SIGTERM);
    sigaddset(&ending, SIGHUP);
    sigaddset(&ending, SIGQUIT);
    sigprocmask(SIG_BLOCK, &ending, NULL);
    signal(SIGXFSZ, SIG_IGN);
    target->signals = signalfd(-1, &ending, SFD_CLOEXEC);
    int fd = attach_to(target->pid, collectors);
    if (fd < 0)
        return false;

    struct receiver *receiver = &target->receiver;
    receiver_add(receiver, fd, true);
    uint64_t deadline = now_ns() + FIRST_ANSWER_NS;
    while (receiver->writer->process_count == 0 && !receiver_is_over(receiver) &&
           now_ns() < deadline)
        receiver_serve(receiver, -1, -1, deadline);
    if (receiver->refusal)
        say("cannot attach to %d: %s.", target->pid, receiver->refusal);
    else if (receiver->writer->process_count == 0 && !receiver->writer->error)
        say("cannot attach to %d: its agent does not answer. The process may have exited, or be "
            "frozen; check with `corscope ps`.",
            target->pid);
    else
        return true;
    return false;
}

bool target_open(struct target *target, const struct target_choice *choice, const char *collectors,
                 struct writer *writer)
{
    *target = (struct target){.pid = choice->pid, .launched = choice->command};
    receiver_init(&target->receiver, writer);
    if (choice->command ? launch(target, choice->command, collectors) : attach(target, collectors))
        return true;
    receiver_close(&target->receiver, false);
    return false;
}

enum target_event target_serve(struct target *target, int input, uint64_t deadline)
{
    int signals = target->launched ? target->command.events : target->signals;
    while (!receiver_is_over(&target->receiver) && !target->command.exited) {
        if (now_ns() >= deadline)
            return TARGET_DEADLINE;
        int ready = receiver_serve(&target->receiver, signals, input, deadline);
        if (ready >= 0 && ready == input)
            return TARGET_INPUT;
        if (ready == signals && !target->launched)
            break;
        if (ready == signals)
            command_handle_event(&target->command);
    }
    return TARGET_OVER;
}

/* A dying process gives up its memory before its sockets. */
static bool has_died(pid_t pid)
{
    struct process process;
    bool dead = !process_open(&process, pid) || process.resident_bytes == 0;
    process_close(&process);
    return dead;
}

void target_close(struct target *target)
{
    struct receiver *receiver = &target->receiver;
    receiver_close(receiver, target->command.status == 128 + SIGINT);
    writer_finish(receiver->writer);
    if (target->launched || receiver->writer->error)
        return;
    if (receiver->exit_announced || (receiver->broken_off && has_died(target->pid)))
        say("process %d exited during the recording. All up to then is kept.", target->pid);
    else if (receiver->broken_off || receiver->unanswered)
        say("process %d no longer answers: it is stopped, or has closed the agent's socket. All up "
            "to then is kept.",
            target->pid);
}

int target_wait(struct target *target)
{
    if (!target->launched)
        return STATUS_OK;
    if (!target->command.exited)
        say("process %d runs on, no longer sampled. Ctrl+C ends it.", target->pid);
    command_wait(&target->command);
    return target->command.status;
}
