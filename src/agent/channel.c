#include "agent/channel.h"

#include "recording/launch_protocol.h"

#include <errno.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* Counted in polls, not by the clock, which runs on while Ctrl+Z has stopped us both. */
    POLL_MS = 100,
    MAX_STALLED_POLLS = 300,
    MAX_IDLE_CAPACITY = 1 << 20,
};

struct buffer channel_out;

static int socket_fd = -1;
static ino_t socket_inode;
static bool broken;

/* The application may have closed every descriptor, and the number may now be one of its own. */
static bool socket_is_ours(void)
{
    struct stat status;
    return fstat(socket_fd, &status) == 0 && S_ISSOCK(status.st_mode) &&
           status.st_ino == socket_inode;
}

/* Anyone can take over an abstract name once its first owner has gone. */
static bool listener_is_trusted(void)
{
    struct ucred peer;
    socklen_t size = sizeof(peer);
    return getsockopt(socket_fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           (peer.uid == 0 || peer.uid == geteuid());
}

bool channel_open(struct span socket_name)
{
    struct sockaddr_un address;
    socklen_t address_size = abstract_address(socket_name, &address);
    struct stat status;
    socket_fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (socket_fd < 0)
        return false;
    if (connect(socket_fd, (struct sockaddr *)&address, address_size) != 0 ||
        !listener_is_trusted() || fstat(socket_fd, &status) != 0) {
        close(socket_fd);
        socket_fd = -1;
        return false;
    }
    socket_inode = status.st_ino;
    broken = false;
    chunk_begin(&channel_out);
    return true;
}

void channel_disown(void)
{
    if (socket_is_ours())
        close(socket_fd);
    socket_fd = -1;
}

void channel_close(void)
{
    channel_disown();
    buffer_free(&channel_out);
}

static bool send_all(struct span bytes)
{
    for (int stalled = 0; bytes.size > 0;) {
        if (stalled == MAX_STALLED_POLLS || !socket_is_ours())
            return false;
        ssize_t sent = send(socket_fd, bytes.data, bytes.size, MSG_NOSIGNAL);
        if (sent > 0) {
            bytes = span_from(bytes, (size_t)sent);
            stalled = 0;
        } else if (errno == EAGAIN || errno == EINTR) {
            poll(&(struct pollfd){.fd = socket_fd, .events = POLLOUT}, 1, POLL_MS);
            stalled++;
        } else {
            return false;
        }
    }
    return true;
}

void channel_send(void)
{
    if (chunk_is_empty(&channel_out) && !channel_out.failed)
        return;
    broken = broken || !chunk_seal(&channel_out, 0) || !send_all(buffer_span(&channel_out));
    if (channel_out.capacity > MAX_IDLE_CAPACITY)
        buffer_free(&channel_out);
    chunk_begin(&channel_out);
}

bool channel_is_wanted(void)
{
    struct pollfd hung_up = {.fd = socket_fd, .events = POLLRDHUP};
    return !broken && socket_is_ours() && poll(&hung_up, 1, 0) <= 0;
}

void channel_note(const char *text)
{
    size_t record = record_begin(&channel_out, RECORD_NOTE);
    buffer_add_block(&channel_out, span_of_string(text));
    record_end(&channel_out, record);
}
