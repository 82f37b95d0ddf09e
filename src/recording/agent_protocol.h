/*
 * How the CLI tells an agent what to collect and where to send it.
 *
 * At launch the settings are in the environment, and the agent connects to the CLI. On attach the
 * client data is an address for the agent to listen on: a path, or else an abstract name. Each CLI
 * that connects there sends its settings and a NUL. Either way, closing that side ends the session.
 */
#ifndef CORSCOPE_RECORDING_AGENT_PROTOCOL_H
#define CORSCOPE_RECORDING_AGENT_PROTOCOL_H

#include "base/cursor.h"

#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

/*
 * Comma-separated NAME=VALUE settings:
 *   socket  at launch: the CLI's abstract Unix socket
 *   token   at launch: proof that the sender descends from the CLI, since socket names are public
 * and the name of each collector to run, with its rate in Hz or else 1.
 */
#define AGENT_SETTINGS_VARIABLE "CORSCOPE_AGENT"
enum { MAX_SETTINGS_SIZE = 4096 };

#define AGENT_FILE_NAME "libcorscope_agent.so"

/* The class that loads in the notification-only role, leaving the main slot to an APM agent. */
#define AGENT_CLSID_TEXT "{6C1F0A52-93D7-4E0B-B5A8-27C4E9D1F360}"
#define AGENT_CLSID                                        \
    {                                                      \
        0x6c1f0a52, 0x93d7, 0x4e0b,                        \
        {                                                  \
            0xb5, 0xa8, 0x27, 0xc4, 0xe9, 0xd1, 0xf3, 0x60 \
        }                                                  \
    }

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
