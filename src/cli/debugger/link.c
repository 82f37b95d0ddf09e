#include "cli/debugger/link.h"

#include "cli/support/memory.h"
#include "cli/support/text.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <sys/socket.h>

int worker_link = -1;
bool link_may_drop;

void link_send(int link, enum link_kind kind, struct span text)
{
    do {
        uint8_t first = (uint8_t)kind;
        size_t size = text.size < LINK_MAX_TEXT ? text.size : LINK_MAX_TEXT;
        struct iovec parts[] = {{&first, 1}, {(void *)text.data, size}};
        struct msghdr message = {.msg_iov = parts, .msg_iovlen = COUNT_OF(parts)};
        while (sendmsg(link, &message, MSG_NOSIGNAL) < 0 && errno == EINTR)
            continue;
        text = span_from(text, size);
    } while (text.size);
}

enum link_kind link_receive(int link, struct buffer *text)
{
    uint8_t message[1 + LINK_MAX_TEXT];
    ssize_t size;
    /*
     * If the peer closed with messages unread, we get ECONNRESET before its last messages, so read
     * on.
     */
    while ((size = recv(link, message, sizeof(message), 0)) < 0 &&
           (errno == EINTR || errno == ECONNRESET))
        continue;
    buffer_truncate(text, 0);
    if (size <= 0)
        return LINK_CLOSED;
    buffer_add(text, message + 1, (size_t)size - 1);
    return message[0];
}

static bool makes_room(void)
{
    enum { PATIENCE_MS = 1000 };
    static size_t dropped;
    struct pollfd link = {.fd = worker_link, .events = POLLOUT};
    if (link_may_drop && poll(&link, 1, dropped ? 0 : PATIENCE_MS) != 1) {
        dropped++;
        return false;
    }
    if (dropped) {
        char *note = xformat("%zu line%s left out while the output was not being read.", dropped,
                             dropped == 1 ? " was" : "s were");
        link_send(worker_link, LINK_NOTE, span_of_string(note));
        free(note);
    }
    dropped = 0;
    return true;
}

__attribute__((format(printf, 2, 0))) static void send_line(enum link_kind kind, const char *format,
                                                            va_list arguments)
{
    if (!makes_room())
        return;
    char *text;
    must(vasprintf(&text, format, arguments) >= 0);
    struct buffer line = {0};
    text_escape(&line, text, "");
    buffer_add_text(&line, kind == LINK_OUTPUT ? "\n" : "");
    link_send(worker_link, kind, buffer_span(&line));
    buffer_free(&line);
    free(text);
}

void tell(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    send_line(LINK_OUTPUT, format, arguments);
    va_end(arguments);
}

void tell_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    send_line(LINK_NOTE, format, arguments);
    va_end(arguments);
}
