#include "cli/target/ipc.h"

#include "cli/support/memory.h"
#include "cli/support/text.h"
#include "shared/base/clock.h"
#include "shared/base/idmap.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#define MAGIC "DOTNET_IPC_V1"
#define GREETING_MAGIC "ADVR_V1"

void ipc_add_string(struct buffer *payload, const char *text)
{
    struct buffer units = {0};
    if (*text)
        text_to_utf16(&units, text);
    uint32_t count = (uint32_t)(units.size / sizeof(WCHAR));
    buffer_add(payload, &count, sizeof(count));
    buffer_add_span(payload, buffer_span(&units));
    buffer_free(&units);
}

int ipc_send(int fd, enum ipc_command command, struct span payload)
{
    if (payload.size > IPC_MAX_PAYLOAD)
        return -EMSGSIZE;
    struct buffer request = {0};
    const uint16_t fields[] = {(uint16_t)(IPC_HEADER_SIZE + payload.size), (uint16_t)command, 0};
    buffer_add(&request, MAGIC, sizeof(MAGIC));
    buffer_add(&request, fields, sizeof(fields));
    buffer_add_span(&request, payload);
    bool sent = send(fd, request.data, request.size, MSG_NOSIGNAL) == (ssize_t)request.size;
    buffer_free(&request);
    return sent ? 0 : -ECONNRESET;
}

int ipc_parse_reply(struct span input, struct ipc_reply *reply)
{
    enum { REPLY_OK = 0xff };
    struct cursor header = cursor_at(input, sizeof(MAGIC));
    reply->size = cursor_u16(&header);
    reply->accepted = cursor_u16(&header) == REPLY_OK;
    reply->payload = span_slice(input, IPC_HEADER_SIZE, reply->size - IPC_HEADER_SIZE);
    if (input.size < IPC_HEADER_SIZE)
        return -EAGAIN;
    if (!span_starts_with(input, MAGIC) || reply->size < IPC_HEADER_SIZE)
        return -EPROTO;
    return reply->payload.data ? 0 : -EAGAIN;
}

int ipc_receive(int fd, struct buffer *input, uint64_t deadline)
{
    uint8_t piece[16 << 10];
    uint64_t now = now_ns();
    struct pollfd readable = {.fd = fd, .events = POLLIN};
    if (now >= deadline || poll(&readable, 1, (int)((deadline - now) / NS_PER_MS) + 1) == 0)
        return -ETIMEDOUT;
    ssize_t count = read(fd, piece, sizeof(piece));
    if (count == 0 || (count < 0 && errno != EAGAIN))
        return -ECONNRESET;
    buffer_add(input, piece, count > 0 ? (size_t)count : 0);
    return 0;
}

uint64_t ipc_runtime_key(struct span greeting)
{
    struct span cookie = span_slice(greeting, sizeof(GREETING_MAGIC), sizeof(GUID));
    return greeting.size == IPC_GREETING_SIZE && span_starts_with(greeting, GREETING_MAGIC)
               ? hash_bytes(0, cookie.data, cookie.size) | 1
               : 0;
}
