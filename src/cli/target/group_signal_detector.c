#include "cli/target/group_signal_detector.h"

#include "cli/target/helper.h"
#include "shared/base/clock.h"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* `timeout` and systemd signal the members of a group one after another. */
#define PATIENCE_NS (50 * NS_PER_MS)

static _Noreturn void answer_questions(int socket)
{
    helper_begin("signal-witness", socket, socket);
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
