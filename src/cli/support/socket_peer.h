/* Facts about the other end of a Unix socket. */
#ifndef CORSCOPE_CLI_SUPPORT_SOCKET_PEER_H
#define CORSCOPE_CLI_SUPPORT_SOCKET_PEER_H

#include <poll.h>
#include <stdbool.h>
#include <sys/types.h>

struct socket_peer {
    pid_t pid;
    uid_t uid;
};

/* The kernel vouches for both ids. On failure this zeros them, sets errno and returns false. */
bool socket_peer_identify(int socket, struct socket_peer *peer);

/* Returns an entry for poll() that is ready once the peer stops sending, even if input is unread.
 */
struct pollfd socket_peer_hang_up(int socket);

#endif
