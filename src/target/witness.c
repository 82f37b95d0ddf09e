#include "target/witness.h"

#include "base/clock.h"
#include "support/file.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define NAME "signal-witness"

/* `timeout` and systemd signal the members of a group one after another. */
#define PATIENCE_NS (50 * NS_PER_MS)

/* Otherwise `pkill corscope` would hit us both, and look like a signal to the group. */
static void change_name(void)
{
    struct buffer arguments = {0};
    prctl(PR_SET_NAME, NAME);
    if (file_read("/proc/self/cmdline", &arguments) == 0 && arguments.size > 0) {
        memset(program_invocation_name, 0, arguments.size);
        snprintf(program_invocation_name, arguments.size, NAME);
    }
    buffer_free(&arguments);
}

/* Holding a pipe or our listener open would keep others from seeing their end. */
static void close_all_but(int kept)
{
    DIR *open_files = opendir("/proc/self/fd");
    if (!open_files)
        return;
    for (const struct dirent *entry; (entry = readdir(open_files));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd != kept && fd != dirfd(open_files))
            close(fd);
    }
    closedir(open_files);
}

static _Noreturn void answer_questions(int socket)
{
    close_all_but(socket);
    change_name();
    const struct timespec patience = timespec_of_ns(PATIENCE_NS);
    for (int signal; recv(socket, &signal, sizeof(signal), 0) == sizeof(signal);) {
        sigset_t wanted;
        sigemptyset(&wanted);
        sigaddset(&wanted, signal);
        bool seen = sigtimedwait(&wanted, NULL, &patience) == signal;
        send(socket, &seen, sizeof(seen), MSG_NOSIGNAL);
    }
    _exit(0);
}

void witness_start(struct witness *witness)
{
    *witness = (struct witness){.pid = -1, .socket = -1};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    witness->pid = fork();
    if (witness->pid == 0) {
        close(ends[0]);
        answer_questions(ends[1]);
    }
    close(ends[1]);
    witness->socket = ends[0];
}

bool witness_saw(const struct witness *witness, int signal)
{
    bool seen = false;
    return send(witness->socket, &signal, sizeof(signal), MSG_NOSIGNAL) == sizeof(signal) &&
           recv(witness->socket, &seen, sizeof(seen), 0) == sizeof(seen) && seen;
}

void witness_stop(struct witness *witness)
{
    if (witness->socket >= 0)
        close(witness->socket);
    if (witness->pid > 0) {
        kill(witness->pid, SIGKILL);
        waitpid(witness->pid, NULL, 0);
    }
}
