#include "cli/push/pusher.h"

#include "cli/input/reading.h"
#include "cli/push/spool.h"
#include "cli/push/uploads.h"
#include "cli/support/file_system.h"
#include "cli/support/memory.h"
#include "cli/support/message.h"
#include "cli/support/socket_peer.h"
#include "cli/support/text.h"
#include "shared/base/clock.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define LAST_CHANCE_NS (5 * NS_PER_S)
#define LONGEST_ENDING_NS (30 * NS_PER_S)

enum { SPOOL_SIZE = 32 << 20, NICENESS = 10 };

struct worker {
    int socket;
    uint64_t deadline; /* set once the recorder has closed the socket */
    uint64_t latest;   /* the latest time to which successful uploads can extend the deadline */
    struct spool spool;
    bool said_full;
};

/* A message of one byte that carries a file descriptor. */
struct fd_message {
    struct msghdr message;
    struct iovec vector;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    char byte;
};

static struct cmsghdr *fd_message_init(struct fd_message *fd_message)
{
    *fd_message = (struct fd_message){.vector = {&fd_message->byte, 1},
                                      .message = {.msg_iov = &fd_message->vector,
                                                  .msg_iovlen = 1,
                                                  .msg_control = fd_message->control,
                                                  .msg_controllen = sizeof(fd_message->control)}};
    return (struct cmsghdr *)(void *)fd_message->control;
}

static bool is_out_of_time(void *context)
{
    struct worker *worker = context;
    struct pollfd hung_up = socket_peer_hang_up(worker->socket);
    if (worker->deadline == UINT64_MAX && poll(&hung_up, 1, 0) > 0)
        worker->deadline = now_ns() + LAST_CHANCE_NS;
    return now_ns() >= worker->deadline;
}

static void take_recording(struct worker *worker, int fd)
{
    struct spool *spool = &worker->spool;
    struct recording recording;
    char *path = file_path_of_descriptor(fd);
    if (recording_read(path, &(struct reading_wish){0}, &recording))
        spool_add(spool, &recording,
                  upload_time(recording.start_unix_time, recording_end_unix_time(&recording)));
    recording_free(&recording);
    free(path);
    if (spool->bytes > SPOOL_SIZE && !worker->said_full)
        say("%d MB of profiles wait for %s, so the oldest are being dropped.", SPOOL_SIZE >> 20,
            spool->destination->url);
    worker->said_full = spool->bytes > SPOOL_SIZE || (worker->said_full && spool->failures);
    spool_limit(spool, SPOOL_SIZE);
}

/* Returns false once the recorder has closed the socket and all its messages have been read. */
static bool receive_all(struct worker *worker)
{
    for (struct fd_message fd_message;;) {
        int fd;
        const struct cmsghdr *header = fd_message_init(&fd_message);
        ssize_t count = recvmsg(worker->socket, &fd_message.message, MSG_DONTWAIT);
        if (count <= 0)
            return count < 0 && errno == EAGAIN;
        if (header->cmsg_type != SCM_RIGHTS)
            continue;
        memcpy(&fd, CMSG_DATA(header), sizeof(fd));
        take_recording(worker, fd);
        close(fd);
    }
}

/* Each upload that succeeds extends the deadline, so that a slow server gets more time. */
static void try_oldest(struct worker *worker)
{
    size_t sent = worker->spool.sent;
    spool_try(&worker->spool);
    if (worker->deadline == UINT64_MAX || worker->spool.sent == sent)
        return;
    if (!worker->latest)
        worker->latest = worker->deadline - LAST_CHANCE_NS + LONGEST_ENDING_NS;
    uint64_t later = now_ns() + LAST_CHANCE_NS;
    worker->deadline = later < worker->latest ? later : worker->latest;
}

static _Noreturn void work(int socket, const struct destination *destination)
{
    /*
     * We ignore signals and end when the recorder closes the socket, because the recorder still has
     * a last file to hand over after a signal.
     */
    static const int ignored[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGUSR1, SIGUSR2};
    for (size_t i = 0; i < COUNT_OF(ignored); i++)
        signal(ignored[i], SIG_IGN);
    close(STDIN_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
    struct worker worker = {.socket = socket, .deadline = UINT64_MAX};
    struct spool *spool = &worker.spool;
    spool_open(spool, destination, is_out_of_time, &worker);
    for (bool is_open = true;;) {
        uint64_t began = now_ns();
        if (is_open && !receive_all(&worker)) {
            is_open = false;
            /* The time that we spent converting recordings does not count against the server. */
            uint64_t deadline =
                worker.deadline == UINT64_MAX ? began + LAST_CHANCE_NS : worker.deadline;
            worker.deadline = deadline + (now_ns() - began);
            spool->next_try = 0;
            spool->failures = spool->failures > 0;
        }
        uint64_t now = now_ns();
        uint64_t due = arrlenu(spool->waiting) ? spool->next_try : UINT64_MAX;
        if (!is_open && (due > now ? due : now) >= worker.deadline)
            break;
        if (due <= now) {
            try_oldest(&worker);
        } else {
            struct timespec pause = timespec_of_ns(due - now);
            ppoll(&(struct pollfd){.fd = socket, .events = POLLIN}, is_open,
                  due == UINT64_MAX ? NULL : &pause, NULL);
        }
    }
    spool_close(spool);
    _exit(spool->lost ? STATUS_FAILURE : STATUS_OK);
}

bool pusher_start(struct pusher *pusher, const struct destination *destination)
{
    int ends[2];
    if (!curl_load()) {
        say("pushing " NEEDS_CURL);
        return false;
    }
    pid_t pid = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
    if (pid < 0) {
        say("cannot start a process to push from: %s. Raise the limit on processes, or push "
            "afterwards with `corscope push`.",
            strerror(errno));
        return false;
    }
    close(ends[pid != 0]);
    if (pid == 0)
        work(ends[1], destination);
    *pusher = (struct pusher){pid, ends[0], 0};
    return true;
}

void pusher_add(struct pusher *pusher, int fd)
{
    struct fd_message fd_message;
    struct cmsghdr *header = fd_message_init(&fd_message);
    *header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof(fd)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &fd, sizeof(fd));
    if (sendmsg(pusher->socket, &fd_message.message, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 &&
        !pusher->missed++)
        say("the process that pushes %s, so recordings are being left out.",
            errno == EAGAIN ? "has fallen behind" : "has gone");
}

bool pusher_finish(struct pusher *pusher)
{
    int status = 0;
    if (!pusher->pid)
        return true;
    close(pusher->socket);
    waitpid(pusher->pid, &status, 0);
    pusher->pid = 0;
    if (pusher->missed)
        say("%zu recording%s could not be pushed.", pusher->missed, plural(pusher->missed));
    return status == 0 && !pusher->missed;
}
