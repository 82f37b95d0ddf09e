#include "shared/platform/local_socket.h"

#include "shared/base/path.h"
#include "shared/platform/linux/socket_address.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

static struct local_socket identify(int fd)
{
    struct stat status;
    return (struct local_socket){
        fd, fstat(fd, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0};
}

static struct local_socket create(void)
{
    return identify(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
}

bool local_socket_is_intact(struct local_socket socket)
{
    return socket.identity && identify(socket.fd).identity == socket.identity;
}

void local_socket_close(struct local_socket *socket)
{
    if (local_socket_is_intact(*socket))
        close(socket->fd);
    *socket = (struct local_socket){0};
}

/* An abstract socket has no permissions, so only this check keeps other users out. */
static bool peer_is_trusted(struct local_socket socket)
{
    struct ucred peer;
    socklen_t size = sizeof(peer);
    return getsockopt(socket.fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           (peer.uid == 0 || peer.uid == geteuid());
}

struct local_socket local_socket_connect(struct span name)
{
    struct sockaddr_un address;
    socklen_t size = abstract_address(name, &address);
    struct local_socket socket = create();
    /* Anyone can take over an abstract name once its first owner has gone. */
    if (connect(socket.fd, (struct sockaddr *)&address, size) != 0 || !peer_is_trusted(socket))
        local_socket_close(&socket);
    return socket;
}

ssize_t local_socket_send(struct local_socket socket, struct span bytes)
{
    ssize_t count = send(socket.fd, bytes.data, bytes.size, MSG_NOSIGNAL);
    if (count > 0)
        return count;
    return errno == EAGAIN || errno == EINTR ? SOCKET_NOT_READY : SOCKET_ENDED;
}

ssize_t local_socket_receive(struct local_socket socket, void *room, size_t capacity)
{
    ssize_t count = recv(socket.fd, room, capacity, 0);
    if (count > 0)
        return count;
    return count < 0 && errno == EAGAIN ? SOCKET_NOT_READY : SOCKET_ENDED;
}

bool local_socket_peer_has_closed(struct local_socket socket)
{
    return poll(&(struct pollfd){.fd = socket.fd, .events = POLLRDHUP}, 1, 0) > 0;
}

bool local_sockets_wait(struct local_socket listener, const struct local_socket *sockets,
                        size_t count, enum socket_readiness readiness, int timeout_ms)
{
    struct pollfd polled[1 + MAX_AWAITED_SOCKETS] = {
        {.fd = local_socket_is_open(listener) ? listener.fd : -1, .events = POLLIN}};
    short events = readiness == READY_TO_SEND ? POLLOUT : POLLIN;
    for (size_t i = 0; i < count; i++)
        polled[1 + i] = (struct pollfd){.fd = sockets[i].fd, .events = events};
    poll(polled, 1 + count, timeout_ms);
    return polled[0].revents;
}

static bool bind_file(struct local_listener *listener, struct span path)
{
    if (path.size >= sizeof(listener->path))
        return false;
    int fd = listener->socket.fd;
    char folder_path[PATH_MAX] = {0};
    memcpy(listener->path, path.data, path.size);
    memcpy(folder_path, listener->path, path_folder(listener->path).size);
    int folder = open(folder_path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct sockaddr_un address;
    socklen_t size = address_in_folder(folder, path_base(listener->path), &address);
    /* The file is created with the socket's mode, so other users can never connect to it. */
    bool bound =
        folder >= 0 && fchmod(fd, 0600) == 0 && bind(fd, (struct sockaddr *)&address, size) == 0;
    if (folder >= 0)
        close(folder);
    if (!bound)
        memset(listener->path, 0, sizeof(listener->path));
    return bound;
}

static bool bind_abstract(int fd, struct span name)
{
    struct sockaddr_un address;
    socklen_t size = abstract_address(name, &address);
    return bind(fd, (struct sockaddr *)&address, size) == 0;
}

bool local_listener_open(struct local_listener *listener, struct span address, int backlog)
{
    listener->socket = create();
    bool bound = span_starts_with(address, "/") ? bind_file(listener, address)
                                                : bind_abstract(listener->socket.fd, address);
    if (!bound || listen(listener->socket.fd, backlog) != 0)
        local_socket_close(&listener->socket);
    return local_socket_is_open(listener->socket);
}

struct local_socket local_listener_accept(const struct local_listener *listener, bool *is_idle)
{
    enum { MAX_REJECTIONS = 16 };
    *is_idle = false;
    for (int i = 0; i < MAX_REJECTIONS && local_socket_is_intact(listener->socket); i++) {
        int fd = accept4(listener->socket.fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (fd < 0) {
            *is_idle = errno == EAGAIN;
            break;
        }
        /*
         * Only its mode protects a socket file, because the file serves peers in other user
         * namespaces, where even root has no id.
         */
        struct local_socket peer = identify(fd);
        if (listener->path[0] || peer_is_trusted(peer))
            return peer;
        local_socket_close(&peer);
    }
    return (struct local_socket){0};
}

void local_listener_remove_file(const struct local_listener *listener)
{
    if (listener->path[0])
        unlink(listener->path);
}
