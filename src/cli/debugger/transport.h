/*
 * The two pipes to the runtime's debugger thread. We parse just enough of their protocol to know
 * whether the process is stopped, and to detach. Layouts: dbgtransportsession.h and
 * dbgipceventtypes.h in dotnet/runtime.
 */
#ifndef CORSCOPE_CLI_DEBUGGER_TRANSPORT_H
#define CORSCOPE_CLI_DEBUGGER_TRANSPORT_H

#include "shared/base/buffer.h"

#include <poll.h>

enum transport_event {
    TRANSPORT_STOPPED = 0x102, /* from the runtime */
    TRANSPORT_STOP = 0x200,
    TRANSPORT_CONTINUE = 0x201,
    TRANSPORT_DETACH = 0x22f, /* the runtime sends it back as its answer */
};

struct transport {
    int input; /* this and `output` are -1 before connecting and after a hang-up */
    int output;
    struct buffer received; /* an incomplete message */
    struct buffer unsent;
    bool is_answered; /* the runtime has answered the request for a session */
    bool is_stopped;
    /* Since the last detach, we have sent the runtime a request or it has sent us an event. */
    bool is_engaged;
    bool owes_detach;
};

/* The pipes' paths are `pipes` plus "-in" and "-out". False if the runtime is not listening yet. */
bool transport_connect(struct transport *transport, const char *pipes);

/* Removes the complete messages from the front of `stream`, and queues them for the runtime. */
void transport_pass(struct transport *transport, struct buffer *stream);

/* These two break the library's message numbering, so never call transport_pass() after them. */
void transport_send_event(struct transport *transport, enum transport_event event);
void transport_send_close(struct transport *transport);

/* Fills two poll entries with what transport_exchange() is waiting for. */
void transport_poll(const struct transport *transport, struct pollfd *entries);

/* Writes and reads what it can without blocking, and appends complete messages to `messages`. */
void transport_exchange(struct transport *transport, struct buffer *messages);

/* For non-blocking descriptors. Each returns false if the other side has hung up. */
bool pipe_fill(int fd, struct buffer *into);
bool pipe_drain(int fd, struct buffer *from);

#endif
