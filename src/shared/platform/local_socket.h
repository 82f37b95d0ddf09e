/* A socket of the agent's. The application may close any descriptor and reuse its number. */
#ifndef CORSCOPE_SHARED_PLATFORM_LOCAL_SOCKET_H
#define CORSCOPE_SHARED_PLATFORM_LOCAL_SOCKET_H

#include <stdbool.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* All zeros is none. */
struct own_socket {
    int fd;
    ino_t inode;
};

static inline struct own_socket own_socket_of(int fd)
{
    struct stat status;
    return (struct own_socket){
        fd, fstat(fd, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0};
}

static inline bool own_socket_is_intact(struct own_socket socket)
{
    return socket.inode && own_socket_of(socket.fd).inode == socket.inode;
}

static inline void own_socket_close(struct own_socket *socket)
{
    if (own_socket_is_intact(*socket))
        close(socket->fd);
    *socket = (struct own_socket){0};
}

/* An abstract socket has no permissions, so this is what keeps other users out. */
static inline bool own_socket_peer_is_trusted(struct own_socket socket)
{
    struct ucred peer;
    socklen_t size = sizeof(peer);
    return getsockopt(socket.fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           (peer.uid == 0 || peer.uid == geteuid());
}

#endif
