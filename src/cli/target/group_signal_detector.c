#include "cli/target/group_signal_detector.h"

#include "cli/target/helper.h"
#include "shared/base/clock.h"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/*
 * `timeout` and systemd signal the members of a group one by one, so the detector may get its
 * signal later than we do.
 */
#define SIGNAL_TIMEOUT_NS (50 * NS_PER_MS)

static _Noreturn void answer_questions(int socket)
{
    helper_begin("signal-witness", socket, socket);
    const struct timespec timeout = timespec_of_ns(SIGNAL_TIMEOUT_NS);
    for (int signal; recv(socket, &signal, sizeof(signal), 0) == sizeof(signal);) {
        sigset_t wanted;
        sigemptyset(&wanted);
        sigaddset(&wanted, signal);
        bool seen = sigtimedwait(&wanted, NULL, &timeout) == signal;
        send(socket, &seen, sizeof(seen), MSG_NOSIGNAL);
    }
    _exit(0);
}

void group_signal_detector_start(struct group_signal_detector *detector)
{
    *detector = (struct group_signal_detector){.pid = -1, .socket = -1};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    detector->pid = fork();
    if (detector->pid == 0) {
        close(ends[0]);
        answer_questions(ends[1]);
    }
    close(ends[1]);
    detector->socket = ends[0];
}

bool group_signal_detector_saw(const struct group_signal_detector *detector, int signal)
{
    bool seen = false;
    return send(detector->socket, &signal, sizeof(signal), MSG_NOSIGNAL) == sizeof(signal) &&
           recv(detector->socket, &seen, sizeof(seen), 0) == sizeof(seen) && seen;
}

void group_signal_detector_stop(struct group_signal_detector *detector)
{
    if (detector->socket >= 0)
        close(detector->socket);
    if (detector->pid > 0) {
        kill(detector->pid, SIGKILL);
        waitpid(detector->pid, NULL, 0);
    }
}
