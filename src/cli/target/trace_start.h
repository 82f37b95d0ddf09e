/* Starts an EventPipe session in a running process. */
#ifndef CORSCOPE_CLI_TARGET_TRACE_START_H
#define CORSCOPE_CLI_TARGET_TRACE_START_H

#include "cli/target/attach_error.h"
#include "cli/target/trace_plan.h"

struct started_trace {
    int fd;
    uint64_t session;
    struct buffer input; /* the first bytes of its stream */
    char *version;       /* the runtime's, or NULL if it did not report one */
};

/* On failure, the caller frees only the error's message. */
struct attach_error trace_start(pid_t pid, const struct trace_plan *plan,
                                struct started_trace *trace);

/*
 * Returns the connection on which the runtime answers once the stream has ended, or a negative
 * errno.
 */
int trace_ask_to_stop(pid_t pid, uint64_t session);

/* Explains a runtime's refusal to start a session. Free the result. */
char *trace_refusal(struct ipc_reply reply);

#endif
