/* The two kinds of Unix socket address at which the agent and the CLI meet. */
#ifndef CORSCOPE_SHARED_PLATFORM_LINUX_SOCKET_ADDRESS_H
#define CORSCOPE_SHARED_PLATFORM_LINUX_SOCKET_ADDRESS_H

#include "shared/base/cursor.h"

#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

/* Returns the address's length, or zero if the name does not fit. */
static inline socklen_t abstract_address(struct span name, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    if (name.size == 0 || name.size >= sizeof(address->sun_path))
        return 0;
    memcpy(address->sun_path + 1, name.data, name.size);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + name.size);
}

/* Going through the folder's descriptor lifts the limit of 107 bytes on a socket's path. */
static inline socklen_t address_in_folder(int folder, const char *name, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    int size =
        snprintf(address->sun_path, sizeof(address->sun_path), "/proc/self/fd/%d/%s", folder, name);
    return (size_t)size < sizeof(address->sun_path) ? sizeof(*address) : 0;
}

#endif
