/*
 * Carries out a trace plan, in a running process or in each runtime that a command starts.
 *
 * A runtime waits for its tracer when it starts and when it exits. So a helper process holds the
 * connections. The helper is in a session of its own (setsid), and keeps running while the CLI is
 * suspended or blocked on its output.
 */
#ifndef CORSCOPE_CLI_TARGET_TRACER_H
#define CORSCOPE_CLI_TARGET_TRACER_H

#include "cli/target/attach_error.h"
#include "cli/target/trace_plan.h"

struct tracer {
    const struct trace_plan *plan; /* NULL if it has nothing to do */
    int events;                    /* readable when there is something for tracer_serve() */
    pid_t helper;
    struct buffer input;
    size_t *streams; /* for each stream, the number that the plan's `begin` returned */
    bool has_started;
    bool is_done;
    int error; /* these two tell why it has not started */
    struct attach_error failure;
    bool ended_by_itself; /* a stream ended before we asked it to */
    bool unanswered;      /* a stream did not end when we asked it to */
};

void tracer_init(struct tracer *tracer);

/* Changes our own environment, for children to inherit. Returns zero or a negative errno. */
int tracer_listen(struct tracer *tracer, const struct trace_plan *plan);

struct attach_error tracer_attach(struct tracer *tracer, const struct trace_plan *plan, pid_t pid);

/* Handles the messages that have arrived from the helper. It never waits. */
void tracer_serve(struct tracer *tracer);

/* Whether the helper has finished, or was never started. */
bool tracer_is_over(const struct tracer *tracer);

/* Asks the sessions to stop, passes their remaining data to the plan, and closes. */
void tracer_close(struct tracer *tracer);

#endif
