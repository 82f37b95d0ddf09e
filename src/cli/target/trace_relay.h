/*
 * The messages from the tracer's helper process to the CLI. The helper never waits for the CLI,
 * since a runtime cannot exit while its trace goes unread. The helper queues up to the plan's
 * buffer size, and then drops blocks of events. A reader counts those as lost, from the gaps in the
 * sequence numbers.
 */
#ifndef CORSCOPE_CLI_TARGET_TRACE_RELAY_H
#define CORSCOPE_CLI_TARGET_TRACE_RELAY_H

#include "cli/target/trace_plan.h"

enum relay_kind {
    RELAY_STARTED, /* for a launch, the content is the value of PORTS_VARIABLE */
    RELAY_FAILED,  /* `number` is an errno, or else the content is a brief, a NUL and a message */
    RELAY_BEGIN,   /* a new stream begins; `number` is its pid */
    RELAY_BYTES,   /* `number` is the stream's, counting from zero */
    RELAY_END,
    RELAY_NOTICE, /* for the user */
    RELAY_DONE,   /* `number` has the flags below */
};

enum { RELAY_ENDED_BY_ITSELF = 1, RELAY_UNANSWERED = 2 };

struct relay_header {
    uint32_t kind;
    uint32_t number;
    uint32_t size; /* of what follows */
};

/* The caller sets `plan` and `socket`, and zeros the rest. */
struct relay {
    const struct trace_plan *plan;
    int socket;

    struct buffer queue;
    size_t sent;
    uint32_t streams;
};

void relay_add(struct relay *relay, enum relay_kind kind, uint32_t number, struct span content);

/* Queues a message for the user, and frees `text`. */
void relay_notice(struct relay *relay, char *text);

/* Sends as much of the queue as the socket accepts without waiting. Returns whether any is left. */
bool relay_send(struct relay *relay);

struct relayed_stream;

/* `version` is as for trace_names_open(). */
struct relayed_stream *relay_open_stream(struct relay *relay, pid_t pid, const char *version);

/* Returns false if the stream cannot continue. */
bool relay_take(struct relayed_stream *stream, struct span bytes);
void relay_close_stream(struct relayed_stream *stream);

#endif
