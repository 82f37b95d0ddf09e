#include "cli/debugger/transport.h"

#include "cli/support/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { MESSAGE_ACCEPT = 1, MESSAGE_REJECT = 2, MESSAGE_CLOSE = 4, MESSAGE_EVENT = 5 };

struct header {
    uint32_t type;
    uint32_t size;   /* of the data after the header */
    uint32_t ids[4]; /* we send zeros, which pass the runtime's check of their order */
    uint32_t queue;
    uint32_t event;
    uint32_t unused[4];
};

/*
 * .NET 11 reads the type from the first field, and earlier runtimes from the second. Each ignores
 * the other field, so we fill both.
 */
struct event {
    uint64_t type;
    uint64_t type_before_11;
    uint64_t unused[4];
};

static int open_pipe(const char *pipes, const char *direction, int mode)
{
    char *path = xformat("%s-%s", pipes, direction);
    int fd = open(path, mode | O_NONBLOCK | O_CLOEXEC);
    free(path);
    return fd;
}

static void hang_up(struct transport *transport)
{
    if (transport->input >= 0)
        close(transport->input);
    if (transport->output >= 0)
        close(transport->output);
    transport->input = transport->output = -1;
}

bool transport_connect(struct transport *transport, const char *pipes)
{
    transport->output = open_pipe(pipes, "in", O_WRONLY);
    transport->input = transport->output < 0 ? -1 : open_pipe(pipes, "out", O_RDONLY);
    if (transport->input < 0)
        hang_up(transport);
    return transport->input >= 0;
}

bool pipe_fill(int fd, struct buffer *into)
{
    uint8_t bytes[64 << 10];
    ssize_t size = read(fd, bytes, sizeof(bytes));
    if (size > 0)
        buffer_add(into, bytes, (size_t)size);
    return size > 0 || (size < 0 && errno == EAGAIN);
}

bool pipe_drain(int fd, struct buffer *from)
{
    ssize_t size = from->size ? write(fd, from->data, from->size) : 0;
    if (size > 0)
        buffer_drop_front(from, (size_t)size);
    return size >= 0 || errno == EAGAIN;
}

/* Returns false if the first message is not complete yet. */
static bool move_message(struct buffer *from, struct buffer *to, struct header *header)
{
    if (from->size < sizeof(*header))
        return false;
    memcpy(header, from->data, sizeof(*header));
    size_t size = sizeof(*header) + header->size;
    if (from->size < size)
        return false;
    buffer_add(to, from->data, size);
    buffer_drop_front(from, size);
    return true;
}

static void note_sent(struct transport *transport, uint32_t event)
{
    transport->is_stopped &= event != TRANSPORT_CONTINUE && event != TRANSPORT_DETACH;
    transport->is_engaged = event != TRANSPORT_DETACH;
    transport->owes_detach |= event == TRANSPORT_DETACH;
}

static void note_received(struct transport *transport, const struct header *header)
{
    transport->is_answered |= header->type == MESSAGE_ACCEPT || header->type == MESSAGE_REJECT;
    if (header->type != MESSAGE_EVENT)
        return;
    /*
     * Until the runtime answers a detach, its messages only answer earlier requests and are not new
     * events.
     */
    transport->is_engaged |= !transport->owes_detach;
    transport->is_stopped |= header->event == TRANSPORT_STOPPED;
    transport->owes_detach &= header->event != TRANSPORT_DETACH;
}

void transport_pass(struct transport *transport, struct buffer *stream)
{
    for (struct header header; move_message(stream, &transport->unsent, &header);) {
        if (header.type == MESSAGE_EVENT)
            note_sent(transport, header.event);
    }
}

void transport_send_event(struct transport *transport, enum transport_event event)
{
    struct header header = {.type = MESSAGE_EVENT, .size = sizeof(struct event), .event = event};
    buffer_add(&transport->unsent, &header, sizeof(header));
    buffer_add(&transport->unsent, &(struct event){event, event, {0}}, sizeof(struct event));
    note_sent(transport, event);
}

void transport_send_close(struct transport *transport)
{
    buffer_add(&transport->unsent, &(struct header){.type = MESSAGE_CLOSE}, sizeof(struct header));
    pipe_drain(transport->output, &transport->unsent);
    hang_up(transport);
}

void transport_poll(const struct transport *transport, struct pollfd *entries)
{
    entries[0] = (struct pollfd){.fd = transport->input, .events = POLLIN};
    entries[1] =
        (struct pollfd){.fd = transport->unsent.size ? transport->output : -1, .events = POLLOUT};
}

void transport_exchange(struct transport *transport, struct buffer *messages)
{
    /* Poll first: until the runtime has opened its end, a read would look like end-of-file. */
    struct pollfd input = {.fd = transport->input, .events = POLLIN};
    if (transport->input < 0)
        return;
    if (!pipe_drain(transport->output, &transport->unsent) ||
        (poll(&input, 1, 0) == 1 && !pipe_fill(transport->input, &transport->received)))
        hang_up(transport);
    for (struct header header; move_message(&transport->received, messages, &header);)
        note_received(transport, &header);
}
