/* Carries out a trace plan: in a running process, or in each runtime that a command starts. */
#ifndef CORSCOPE_TARGET_TRACER_H
#define CORSCOPE_TARGET_TRACER_H

#include "base/idmap.h"
#include "target/obstacle.h"
#include "target/port.h"
#include "target/trace_plan.h"

struct tracer {
    const struct trace_plan *plan; /* NULL if it has nothing to do */
    int events;                    /* readable when there is something for tracer_serve() */
    struct port port;
    struct trace_link **links;
    struct idmap runtimes;
    size_t open_sessions;
    bool is_attached;
    bool is_closing;
    bool ended_by_itself; /* some stream did, before it was asked to */
    bool unanswered;      /* some stream did not end when asked */
};

void tracer_init(struct tracer *tracer);

/* Changes our own environment, for children to inherit. Returns zero or a negative errno. */
int tracer_listen(struct tracer *tracer, const struct trace_plan *plan);

struct obstacle tracer_attach(struct tracer *tracer, const struct trace_plan *plan, pid_t pid);

/* Does not wait. */
void tracer_serve(struct tracer *tracer);

/* Whether nothing more can come. */
bool tracer_is_over(const struct tracer *tracer);

/* Asks the sessions to stop, takes what they still send, and closes. */
void tracer_close(struct tracer *tracer);

#endif
