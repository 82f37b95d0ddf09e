/* What to ask of EventPipe, and where its bytes go. */
#ifndef CORSCOPE_TARGET_TRACE_PLAN_H
#define CORSCOPE_TARGET_TRACE_PLAN_H

#include "eventpipe/providers.h"
#include "target/ipc.h"

#include <sys/types.h>

enum { USUAL_BUFFER_MB = 64 };

/*
 * What the runtime lists as a session ends. It crashes if an assembly is unloaded while it lists
 * JIT-compiled methods, so those are left to the events where that can be. .NET 8 can only list
 * all or nothing.
 */
enum rundown { RUNDOWN_OF_PRECOMPILED, RUNDOWN_OF_ASSEMBLIES, RUNDOWN_OF_ALL };

struct trace_plan {
    struct provider *providers;
    uint32_t buffer_mb; /* the most that the process may hold for us */
    bool with_stacks;   /* and with the lists of methods that their names need */
    enum rundown rundown;
    bool may_unload; /* so .NET 8 is to list nothing */

    /* Each process has a nettrace stream, which `begin` gives a number. */
    size_t (*begin)(void *context, pid_t pid);
    void (*take)(void *context, size_t stream, struct span bytes);
    void (*end)(void *context, size_t stream); /* may be NULL */
    void *context;
};

/* The command to try if the runtime's reply says that it does not know this one; otherwise zero. */
enum ipc_command trace_plan_older_command(enum ipc_command command, struct ipc_reply reply);

/* The payload of any command that starts a session. Free it. */
struct buffer trace_plan_request(const struct trace_plan *plan, enum ipc_command command);

#endif
