/*
 * Stream sockets between the agent and CLIs on the same machine. Only local_sockets_wait() blocks.
 *
 * The application may close any descriptor and reuse its number. A socket therefore remembers its
 * identity, and its user checks local_socket_is_intact() before it sends, receives or waits.
 */
#ifndef CORSCOPE_SHARED_PLATFORM_LOCAL_SOCKET_H
#define CORSCOPE_SHARED_PLATFORM_LOCAL_SOCKET_H

#include "shared/base/cursor.h"

#include <limits.h>
#include <sys/types.h>

/* All zeros means that there is no socket. */
struct local_socket {
    int fd;
    uint64_t identity;
};

static inline bool local_socket_is_open(struct local_socket socket)
{
    return socket.identity;
}

bool local_socket_is_intact(struct local_socket socket);

/* It frees no memory, so a forked child may call it. */
void local_socket_close(struct local_socket *socket);

/* Connects to a name that is no path. It fails unless our own user or root is listening there. */
struct local_socket local_socket_connect(struct span name);

/* Each returns a number of bytes, or one of these. */
enum { SOCKET_NOT_READY = 0, SOCKET_ENDED = -1 };
ssize_t local_socket_send(struct local_socket socket, struct span bytes);
ssize_t local_socket_receive(struct local_socket socket, void *room, size_t capacity);

bool local_socket_peer_has_closed(struct local_socket socket);

enum { MAX_AWAITED_SOCKETS = 16 };
enum socket_readiness { READY_TO_RECEIVE, READY_TO_SEND };

/*
 * Waits until one of the sockets is ready, someone connects to the listener, or the time is up. A
 * timeout of -1 is no limit. The listener may be all zeros. Returns whether it needs attention.
 */
bool local_sockets_wait(struct local_socket listener, const struct local_socket *sockets,
                        size_t count, enum socket_readiness readiness, int timeout_ms);

struct local_listener {
    struct local_socket socket;
    char path[PATH_MAX]; /* empty unless the socket has a file */
};

/* The address is an absolute path, or else a name that leaves nothing in the file system. */
bool local_listener_open(struct local_listener *listener, struct span address, int backlog);

/*
 * Accepts a connection from our own user or root. If it returns no socket, `*is_idle` tells whether
 * nobody was waiting, as opposed to a failure.
 */
struct local_socket local_listener_accept(const struct local_listener *listener, bool *is_idle);

/* Removes the socket's file, if it has one. */
void local_listener_remove_file(const struct local_listener *listener);

#endif
