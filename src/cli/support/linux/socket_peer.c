#include "cli/support/socket_peer.h"

#include <sys/socket.h>

bool socket_peer_identify(int socket, struct socket_peer *peer)
{
    struct ucred ids = {0};
    socklen_t size = sizeof(ids);
    bool is_known = getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &ids, &size) == 0;
    *peer = (struct socket_peer){ids.pid, ids.uid};
    return is_known;
}

struct pollfd socket_peer_hang_up(int socket)
{
    return (struct pollfd){.fd = socket, .events = POLLRDHUP};
}
