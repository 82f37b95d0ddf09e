/*
 * Carries out a trace plan: in a running process, or in each runtime that a command starts.
 *
 * A runtime waits for its tracer as it starts and as it exits. So a helper process in a session of
 * its own does the talking, and goes on while we are stopped or our output is not read.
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
    size_t *streams; /* the plan's number for each */
    bool has_started;
    bool is_done;
    int error; /* these two tell why it has not started */
    struct attach_error failure;
    bool ended_by_itself; /* some stream did, before it was asked to */
    bool unanswered;      /* some stream did not end when asked */
};

void tracer_init(struct tracer *tracer);

/* Changes our own environment, for children to inherit. Returns zero or a negative errno. */
int tracer_listen(struct tracer *tracer, const struct trace_plan *plan);

struct attach_error tracer_attach(struct tracer *tracer, const struct trace_plan *plan, pid_t pid);

/* Does not wait. */
void tracer_serve(struct tracer *tracer);

/* Whether nothing more can come. */
bool tracer_is_over(const struct tracer *tracer);

/* Asks the sessions to stop, takes what they still send, and closes. */
void tracer_close(struct tracer *tracer);

#endif
