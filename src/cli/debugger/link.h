/*
 * The messages between the `debug` command and its worker process. Each has a kind and a text. The
 * command sends one line after each LINK_READY, and closes its end to make the worker detach.
 */
#ifndef CORSCOPE_CLI_DEBUGGER_LINK_H
#define CORSCOPE_CLI_DEBUGGER_LINK_H

#include "shared/base/buffer.h"

enum link_kind {
    LINK_CLOSED,
    /* To the worker. */
    LINK_LINE,
    LINK_INTERRUPT,
    /* From the worker. */
    LINK_OUTPUT,
    LINK_NOTE,
    LINK_STOPPED, /* the process has run and stopped, so a pending interrupt is obsolete */
    LINK_READY,
    /* Each of these is the worker's last message. */
    LINK_DETACHED,
    LINK_RESCUED, /* detached after a crash */
    LINK_EXITED,
    LINK_QUIT, /* with this and the next, the worker has killed a process that we launched */
    LINK_FAILED,
};

enum { LINK_MAX_TEXT = 16 << 10 };

/* Splits a text longer than LINK_MAX_TEXT into several messages. */
void link_send(int link, enum link_kind kind, struct span text);
enum link_kind link_receive(int link, struct buffer *text);

/* The rest of this file is for the worker. tell() and tell_note() escape control characters. */
extern int worker_link;

/*
 * Set while the process is paused only briefly, as for a log message. The process must not wait for
 * a command that is suspended or whose output nobody reads, so we then drop and count the lines
 * that do not fit.
 */
extern bool link_may_drop;

/* Sends a line for the command's standard output. */
void tell(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Sends a line for the command's standard error. */
void tell_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
