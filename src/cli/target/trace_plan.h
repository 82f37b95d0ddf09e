/* What to ask of EventPipe, and where its bytes go. */
#ifndef CORSCOPE_CLI_TARGET_TRACE_PLAN_H
#define CORSCOPE_CLI_TARGET_TRACE_PLAN_H

#include "cli/eventpipe/providers.h"
#include "cli/target/ipc.h"

#include <sys/types.h>

enum { USUAL_BUFFER_MB = 64 };

struct trace_plan {
    struct provider *providers;
    uint32_t buffer_mb; /* the most that the process may hold for us */
    bool with_stacks;   /* and with the names of their methods */

    /* Each process has a nettrace stream, which `begin` gives a number. */
    size_t (*begin)(void *context, pid_t pid);
    void (*take)(void *context, size_t stream, struct span bytes);
    void (*end)(void *context, size_t stream); /* may be NULL */
    void *context;
};

/* Whether it has contention events, whose owners need the runtime's version and threads. */
bool trace_plan_has_locks(const struct trace_plan *plan);

/* The command to try if the runtime's reply says that it does not know this one; otherwise zero. */
enum ipc_command trace_plan_older_command(enum ipc_command command, struct ipc_reply reply);

/* The payload of any command that starts a session. Free it. */
struct buffer trace_plan_request(const struct trace_plan *plan, enum ipc_command command);

#endif
