/* The socket on which this build's agent listens in a process. Each role has a separate agent. */
#ifndef CORSCOPE_CLI_TARGET_AGENT_SOCKET_H
#define CORSCOPE_CLI_TARGET_AGENT_SOCKET_H

#include "cli/target/diagnostics.h"
#include "shared/format/agent_protocol.h"

struct agent_socket {
    const struct diagnostics *diagnostics;
    char *name;   /* free it */
    bool is_file; /* a file beside the diagnostics socket, and not an abstract name */
};

struct agent_socket agent_socket_of(const struct diagnostics *diagnostics, enum agent_role role);

/* Returns a descriptor or a negative errno. */
int agent_socket_connect(const struct agent_socket *socket);

#endif
