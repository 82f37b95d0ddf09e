/*
 * Between the command and its worker. Each message is a kind and a text. The command sends a line
 * after each READY, and closes its side to have the worker detach.
 */
#ifndef CORSCOPE_CLI_DEBUGGER_LINK_H
#define CORSCOPE_CLI_DEBUGGER_LINK_H

#include "shared/base/buffer.h"

enum link_kind {
    LINK_CLOSED,
    /* To the worker. */
    LINK_LINE,
    LINK_INTERRUPT,
    /* From it. */
    LINK_OUTPUT,
    LINK_NOTE,
    LINK_STOPPED, /* the process has run, so an interrupt is no longer owed */
    LINK_READY,
    /* These are its last. */
    LINK_DETACHED,
    LINK_RESCUED, /* detached after a crash */
    LINK_EXITED,
    LINK_QUIT, /* a launched command has been ended, as after the next */
    LINK_FAILED,
};

enum { LINK_MAX_TEXT = 16 << 10 };

/* A longer text goes as several messages. */
void link_send(int link, enum link_kind kind, struct span text);
enum link_kind link_receive(int link, struct buffer *text);

/* The rest is the worker's. Control characters are spelled out. */
extern int worker_link;

/*
 * Set while the process is only paused for a moment. It must not wait for a command that is
 * suspended, or whose output is not read, so lines that find no room are left out and counted.
 */
extern bool link_may_drop;

/* A line of standard output. */
void tell(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A line of standard error. */
void tell_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
