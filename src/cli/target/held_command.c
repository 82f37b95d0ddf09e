#include "cli/target/held_command.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

int held_command_start(struct held_command *command, char *const *arguments, bool shares_input)
{
    int gate[2];
    int outcome[2];
    if (pipe2(gate, O_CLOEXEC) != 0 || pipe2(outcome, O_CLOEXEC) != 0)
        return -errno;
    /* While SIGCHLD is ignored, the kernel throws exit statuses away. */
    void (*inherited)(int) = signal(SIGCHLD, SIG_DFL);
    *command = (struct held_command){fork(), gate[1], outcome[0]};
    int error = command->pid < 0 ? errno : 0;
    if (command->pid == 0) {
        signal(SIGCHLD, inherited);
        signal(SIGINT, SIG_IGN);
        close(gate[1]);
        int nothing = shares_input ? -1 : open("/dev/null", O_RDONLY | O_CLOEXEC);
        if (nothing >= 0)
            dup2(nothing, STDIN_FILENO);
        if (read(gate[0], &(char){0}, 1) != 1)
            _exit(126);
        execvp(arguments[0], arguments);
        error = errno;
        _exit(write(outcome[1], &error, sizeof(error)) == sizeof(error) ? 127 : 126);
    }
    close(gate[0]);
    close(outcome[1]);
    return -error;
}

int held_command_outcome(struct held_command *command)
{
    int error = 0;
    close(command->gate);
    while (read(command->outcome, &error, sizeof(error)) < 0 && errno == EINTR)
        continue;
    close(command->outcome);
    return -error;
}
