/* Messages of the runtime's diagnostics protocol (ipc-protocol.md in dotnet/diagnostics). */
#ifndef CORSCOPE_CLI_TARGET_IPC_H
#define CORSCOPE_CLI_TARGET_IPC_H

#include "shared/base/buffer.h"

#include <corscope/com.h>

/* The low byte is the command set, and the high byte is the command's id. */
enum ipc_command {
    IPC_STOP_TRACING = 0x02 | 0x01 << 8,
    IPC_COLLECT_TRACING_2 = 0x02 | 0x03 << 8,
    IPC_COLLECT_TRACING_3 = 0x02 | 0x04 << 8,
    IPC_COLLECT_TRACING_4 = 0x02 | 0x05 << 8,
    IPC_ATTACH_PROFILER = 0x03 | 0x01 << 8,
    IPC_RESUME_RUNTIME = 0x04 | 0x01 << 8,
    IPC_PROCESS_INFO_2 = 0x04 | 0x04 << 8,
};

enum { IPC_HEADER_SIZE = 20, IPC_MAX_PAYLOAD = UINT16_MAX - IPC_HEADER_SIZE };

#define IPC_UNKNOWN_COMMAND ((HRESULT)0x80131385)

void ipc_add_string(struct buffer *payload, const char *text);

/* The runtime accepts one command on each connection. Returns zero or a negative errno. */
int ipc_send(int fd, enum ipc_command command, struct span payload);

struct ipc_reply {
    bool accepted; /* if not, the payload is an HRESULT */
    struct span payload;
    size_t size; /* with its header */
};

/* Returns zero, -EAGAIN if the reply is still incomplete, or -EPROTO. */
int ipc_parse_reply(struct span input, struct ipc_reply *reply);

/*
 * Waits for more input and appends it. Returns zero, -ETIMEDOUT, or -ECONNRESET once the peer has
 * closed.
 */
int ipc_receive(int fd, struct buffer *input, uint64_t deadline);

/* A runtime sends a greeting (the Advertise message) first on each connection to a port. */
enum { IPC_GREETING_SIZE = 34 };

/*
 * Returns a key that is the same for all greetings of one runtime, or zero if this is no greeting.
 */
uint64_t ipc_runtime_key(struct span greeting);

#endif
