#include "agent/channel.h"

#include "recording/agent_protocol.h"

#include <errno.h>
#include <poll.h>

enum {
    /* Counted in polls, not by the clock, which runs on while Ctrl+Z has stopped us both. */
    POLL_MS = 100,
    MAX_STALLED_POLLS = 300,
    MAX_IDLE_CAPACITY = 1 << 20,
};

struct buffer channel_out;

static struct own_socket cli;
static bool broken;

void channel_adopt(struct own_socket connected)
{
    cli = connected;
    broken = false;
    chunk_begin(&channel_out);
}

bool channel_connect(struct span socket_name)
{
    struct sockaddr_un address;
    socklen_t address_size = abstract_address(socket_name, &address);
    struct own_socket own =
        own_socket_of(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    /* Anyone can take over an abstract name once its first owner has gone. */
    if (connect(own.fd, (struct sockaddr *)&address, address_size) != 0 ||
        !own_socket_peer_is_trusted(own)) {
        own_socket_close(&own);
        return false;
    }
    channel_adopt(own);
    return true;
}

void channel_disown(void)
{
    own_socket_close(&cli);
}

void channel_close(void)
{
    channel_disown();
    buffer_free(&channel_out);
}

static bool send_all(struct span bytes)
{
    for (int stalled = 0; bytes.size > 0;) {
        if (stalled == MAX_STALLED_POLLS || !own_socket_is_intact(cli))
            return false;
        ssize_t sent = send(cli.fd, bytes.data, bytes.size, MSG_NOSIGNAL);
        if (sent > 0) {
            bytes = span_from(bytes, (size_t)sent);
            stalled = 0;
        } else if (errno == EAGAIN || errno == EINTR) {
            poll(&(struct pollfd){.fd = cli.fd, .events = POLLOUT}, 1, POLL_MS);
            stalled++;
        } else {
            return false;
        }
    }
    return true;
}

void channel_send(void)
{
    if (chunk_is_empty(&channel_out) && !channel_out.failed)
        return;
    broken = broken || !chunk_seal(&channel_out, 0) || !send_all(buffer_span(&channel_out));
    if (channel_out.capacity > MAX_IDLE_CAPACITY)
        buffer_free(&channel_out);
    chunk_begin(&channel_out);
}

bool channel_is_wanted(void)
{
    struct pollfd hung_up = {.fd = cli.fd, .events = POLLRDHUP};
    return !broken && own_socket_is_intact(cli) && poll(&hung_up, 1, 0) <= 0;
}

void channel_note(const char *text)
{
    size_t record = record_begin(&channel_out, RECORD_NOTE);
    buffer_add_block(&channel_out, span_of_string(text));
    record_end(&channel_out, record);
}
