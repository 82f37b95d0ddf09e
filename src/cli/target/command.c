#include "cli/target/command.h"

#include "cli/support/message.h"
#include "cli/support/signals.h"
#include "shared/base/cursor.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const int passed_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

/* We block signals and install no handlers, so the command still ignores those that we did. */
static int watch_signals(sigset_t *original_mask)
{
    sigset_t watched;
    sigemptyset(&watched);
    sigaddset(&watched, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(passed_signals); i++)
        sigaddset(&watched, passed_signals[i]);
    return signals_block_and_watch(&watched, original_mask);
}

static void prepare_to_outlive_failures(void)
{
    /* A closed standard error or a file size limit must not end us before the command. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    /* We need one descriptor for each .NET process that the command starts. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

int command_start(struct command *command, char *const *arguments)
{
    *command = (struct command){0};
    int exec_result[2];
    sigset_t original_mask;
    command->events = watch_signals(&original_mask);
    if (command->events < 0 || pipe2(exec_result, O_CLOEXEC) != 0)
        return -errno;
    /* While SIGCHLD is ignored, the kernel throws exit statuses away. */
    void (*inherited)(int) = signal(SIGCHLD, SIG_DFL);
    command->pid = fork();
    int error = command->pid < 0 ? errno : 0;
    if (command->pid == 0) {
        signal(SIGCHLD, inherited);
        sigprocmask(SIG_SETMASK, &original_mask, NULL);
        execvp(arguments[0], arguments);
        error = errno;
        _exit(write(exec_result[1], &error, sizeof(error)) == sizeof(error) ? 127 : 126);
    }
    close(exec_result[1]);
    if (read(exec_result[0], &error, sizeof(error)) == sizeof(error))
        waitpid(command->pid, NULL, 0);
    close(exec_result[0]);
    if (error)
        return -error;
    group_signal_detector_start(&command->detector);
    prepare_to_outlive_failures();
    return 0;
}

void command_explain_failure(const char *program, int error)
{
    if (strstr(program, ".dll"))
        say("cannot run %s: %s. An assembly is run as `dotnet %s`.", program, strerror(-error),
            program);
    else
        say("cannot run %s: %s. Check %s.", program, strerror(-error),
            error == -ENOENT ? "its name and PATH" : "that it is an executable file");
}

int command_status(int wait_status)
{
    return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);
}

void command_handle_event(struct command *command)
{
    int signal = signals_take(command->events);
    if (!signal)
        return;
    if (signal != SIGCHLD) {
        /*
         * The terminal sends Ctrl+C to the whole process group, and many programs skip their
         * cleanup at a second one. So we forward only signals that the command has not had.
         */
        if (!group_signal_detector_saw(&command->detector, signal) ||
            getpgid(command->pid) != getpgrp())
            kill(command->pid, signal);
    } else if (waitpid(command->pid, &command->wait_status, WNOHANG) == command->pid) {
        command->exited = true;
        command->status = command_status(command->wait_status);
    }
}

void command_wait(struct command *command)
{
    while (!command->exited)
        command_handle_event(command);
    group_signal_detector_stop(&command->detector);
    close(command->events);
}
