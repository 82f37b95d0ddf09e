/*
 * The two pipes to a runtime's debugger thread, and just enough of the protocol on them to know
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
    TRANSPORT_DETACH = 0x22f, /* which it sends back as its answer */
};

struct transport {
    int input; /* both are -1 until it is connected, and once the runtime has hung up */
    int output;
    struct buffer received; /* the start of a message */
    struct buffer unsent;
    bool is_answered; /* the runtime has answered the request for a session */
    bool is_stopped;
    /* The runtime has been asked to stop, or has an event to tell, since it was last detached. */
    bool is_engaged;
    bool owes_detach;
};

/* The pipes' paths are this and "-in" or "-out". False if the runtime is not listening yet. */
bool transport_connect(struct transport *transport, const char *pipes);

/* Takes the whole messages at the front of `stream`. */
void transport_pass(struct transport *transport, struct buffer *stream);

/* These two may not be followed by transport_pass(), as they upset the numbering of messages. */
void transport_send_event(struct transport *transport, enum transport_event event);
void transport_send_close(struct transport *transport);

/* Fills two entries with what transport_exchange() waits for. */
void transport_poll(const struct transport *transport, struct pollfd *entries);

/* Writes and reads what it can without waiting. Whole messages are added to `messages`. */
void transport_exchange(struct transport *transport, struct buffer *messages);

/* For descriptors that do not block. Each is false if the other side has hung up. */
bool pipe_fill(int fd, struct buffer *into);
bool pipe_drain(int fd, struct buffer *from);

#endif
