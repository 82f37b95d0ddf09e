#include "cli/debugger/relay.h"

#include "cli/debugger/detach_request.h"
#include "cli/support/memory.h"
#include "cli/support/self.h"
#include "cli/support/socket_peer.h"
#include "cli/target/debuggable.h"
#include "shared/base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FROM_LIBRARY, TO_LIBRARY, PIPE_COUNT };

static struct {
    pid_t target;
    pid_t worker;
    int control; /* a socket between the worker and the relay */
    char *folder;
    char *paths[PIPE_COUNT];
    int pipes[PIPE_COUNT];
    struct buffer pending[PIPE_COUNT];
    struct transport runtime;
    bool has_connected;
    enum link_kind last;
} relay = {.control = -1, .runtime = {.input = -1, .output = -1}};

static void remove_folder(void)
{
    for (int i = 0; i < PIPE_COUNT; i++) {
        if (relay.paths[i])
            unlink(relay.paths[i]);
        free(relay.paths[i]);
        relay.paths[i] = NULL;
    }
    if (relay.folder)
        rmdir(relay.folder);
    free(relay.folder);
    relay.folder = NULL;
}

/*
 * We open both FIFOs for reading and writing, so that we neither wait for the library to open them
 * nor get end-of-file when it closes them.
 */
static bool make_pipes(struct span parent, const char *name)
{
    relay.folder = xformat("%.*scorscope-XXXXXX", (int)parent.size, (const char *)parent.data);
    bool is_made = mkdtemp(relay.folder);
    for (int i = 0; is_made && i < PIPE_COUNT; i++) {
        relay.paths[i] = xformat("%s/%s-%s", relay.folder, name, i == FROM_LIBRARY ? "in" : "out");
        is_made = mkfifo(relay.paths[i], 0600) == 0 &&
                  (relay.pipes[i] = open(relay.paths[i], O_RDWR | O_NONBLOCK | O_CLOEXEC)) >= 0;
    }
    int error = errno;
    if (!is_made)
        remove_folder();
    errno = error;
    return is_made;
}

static void pass_messages(const char *pipes)
{
    pipe_fill(relay.pipes[FROM_LIBRARY], &relay.pending[FROM_LIBRARY]);
    if (!relay.has_connected && relay.pending[FROM_LIBRARY].size) {
        remove_folder();
        relay.has_connected = transport_connect(&relay.runtime, pipes);
    }
    if (relay.has_connected)
        transport_pass(&relay.runtime, &relay.pending[FROM_LIBRARY]);
    transport_exchange(&relay.runtime, &relay.pending[TO_LIBRARY]);
    pipe_drain(relay.pipes[TO_LIBRARY], &relay.pending[TO_LIBRARY]);
}

/* Forwards messages until the worker ends. Returns its last one, or LINK_CLOSED if none came. */
static enum link_kind serve(const char *pipes)
{
    enum { RETRY_MS = 5, HUNG_AFTER_MS = 10000 };
    for (bool is_asked_to_leave = false;;) {
        struct pollfd ready[6] = {
            {.fd = relay.control, .events = POLLIN},
            socket_peer_hang_up(is_asked_to_leave ? -1 : worker_link),
            {.fd = relay.pipes[FROM_LIBRARY], .events = POLLIN},
            {.fd = relay.pending[TO_LIBRARY].size ? relay.pipes[TO_LIBRARY] : -1,
             .events = POLLOUT}};
        transport_poll(&relay.runtime, ready + 4);
        bool is_due = is_asked_to_leave && relay.runtime.is_stopped;
        int timeout_ms = !relay.has_connected ? RETRY_MS : is_due ? HUNG_AFTER_MS : -1;
        if (poll(ready, COUNT_OF(ready), timeout_ms) == 0 && is_due)
            kill(relay.worker, SIGKILL);
        is_asked_to_leave |= ready[1].revents != 0;
        pass_messages(pipes);
        if (ready[0].revents) {
            struct buffer nothing = {0};
            enum link_kind last = link_receive(relay.control, &nothing);
            buffer_free(&nothing);
            return last;
        }
    }
}

static void send_last(void)
{
    if (worker_link < 0)
        return;
    link_send(worker_link, relay.last, (struct span){0});
    close(worker_link);
    worker_link = -1;
}

/* An exiting process closes its pipes a moment before it counts as ended, so wait a little. */
static bool target_ends(void)
{
    enum { TRIES = 500, PAUSE_US = 10000 };
    for (int i = 0; i < TRIES && !process_has_ended(relay.target); i++)
        usleep(PAUSE_US);
    return process_has_ended(relay.target);
}

_Noreturn static void run(const char *pipes)
{
    self_set_name("clr-debug-relay");
    relay.last = serve(pipes);
    remove_folder();
    if (relay.last == LINK_CLOSED) {
        tell_note("the debugger's helper was killed or has hung, so the process is let go.");
        relay.last = LINK_RESCUED;
    }
    debuggable_mark_detaching(relay.target);
    if (relay.last != LINK_DETACHED && relay.last != LINK_RESCUED)
        send_last();
    if (relay.has_connected && !detach_request_run(&relay.runtime, relay.target, send_last) &&
        worker_link >= 0) {
        relay.last = target_ends() ? LINK_EXITED : LINK_FAILED;
        if (relay.last == LINK_FAILED)
            tell_note("process %d has hung up on the debugger. If it is frozen, restart it.",
                      relay.target);
    }
    send_last();
    _exit(0);
}

static void end_worker(int signal)
{
    _exit(128 + signal);
}

int relay_start(pid_t target, const char *pipes)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0 ||
        (!make_pipes(path_folder(pipes), path_base(pipes)) &&
         !make_pipes(span_of_string("/dev/shm/"), path_base(pipes))))
        return -errno;
    relay.target = target;
    relay.worker = getpid();
    pid_t pid = fork();
    if (pid < 0) {
        int error = errno;
        remove_folder();
        return -error;
    }
    close(ends[pid == 0 ? 0 : 1]);
    relay.control = ends[pid == 0 ? 1 : 0];
    if (pid == 0)
        run(pipes);
    /* If the relay dies, the library would wait forever for answers, so the worker exits too. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = end_worker, .sa_flags = SA_NOCLDSTOP},
              NULL);
    close(relay.pipes[FROM_LIBRARY]);
    close(relay.pipes[TO_LIBRARY]);
    setenv("TMPDIR", relay.folder, true);
    return 0;
}

void relay_send_last(enum link_kind last)
{
    link_send(relay.control >= 0 ? relay.control : worker_link, last, (struct span){0});
}
