/*
 * What the tracer's helper process sends to the CLI. The helper never waits for the CLI, since a
 * runtime whose trace is not read cannot exit. It holds up to the plan's buffer size, and then
 * leaves out blocks of events, which a reader counts as lost by the gaps in their numbers.
 */
#ifndef CORSCOPE_CLI_TARGET_TRACE_RELAY_H
#define CORSCOPE_CLI_TARGET_TRACE_RELAY_H

#include "cli/target/trace_plan.h"

enum relay_kind {
    RELAY_STARTED, /* the value of the ports' variable, after a launch */
    RELAY_FAILED,  /* `number` is an errno, or else a brief and a message with a NUL between */
    RELAY_BEGIN,   /* of the next stream; `number` is its pid */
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

/* The caller sets the first two, and zeros the rest. */
struct relay {
    const struct trace_plan *plan;
    int socket;

    struct buffer queue;
    size_t sent;
    uint32_t streams;
};

void relay_add(struct relay *relay, enum relay_kind kind, uint32_t number, struct span content);

/* Frees the text. */
void relay_notice(struct relay *relay, char *text);

/* Sends what the CLI has room for. Returns whether any is left. */
bool relay_send(struct relay *relay);

struct relayed_stream;

/* `version` is as for trace_names_open(). */
struct relayed_stream *relay_open_stream(struct relay *relay, pid_t pid, const char *version);

/* False if the stream cannot go on. */
bool relay_take(struct relayed_stream *stream, struct span bytes);
void relay_close_stream(struct relayed_stream *stream);

#endif
