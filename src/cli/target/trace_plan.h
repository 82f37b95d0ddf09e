/*
 * Describes an EventPipe session: which events to ask for, and which callbacks receive the bytes.
 */
#ifndef CORSCOPE_CLI_TARGET_TRACE_PLAN_H
#define CORSCOPE_CLI_TARGET_TRACE_PLAN_H

#include "cli/eventpipe/providers.h"
#include "cli/target/ipc.h"

#include <sys/types.h>

enum { USUAL_BUFFER_MB = 64 };

struct trace_plan {
    struct provider *providers;
    uint32_t buffer_mb; /* the most that the process may buffer for us */
    bool with_stacks;   /* stacks, and the names of their methods */

    /*
     * Each process has its own nettrace stream. `begin` returns the number by which the other two
     * know it.
     */
    size_t (*begin)(void *context, pid_t pid);
    void (*take)(void *context, size_t stream, struct span bytes);
    void (*end)(void *context, size_t stream); /* may be NULL */
    void *context;
};

/*
 * Whether the plan has contention events. To name a lock's owner, we need the runtime's version and
 * its list of threads.
 */
bool trace_plan_has_locks(const struct trace_plan *plan);

/*
 * If the reply says that the runtime does not know this command, returns an older one to try.
 * Otherwise returns zero.
 */
enum ipc_command trace_plan_older_command(enum ipc_command command, struct ipc_reply reply);

/* Returns the payload for any of the commands that start a session. Free it. */
struct buffer trace_plan_request(const struct trace_plan *plan, enum ipc_command command);

#endif
