#include "cli/target/trace_start.h"

#include "cli/support/memory.h"
#include "cli/target/attach.h"
#include "cli/target/trace_hazard.h"
#include "shared/base/clock.h"
#include "shared/platform/other_traces.h"

#include <errno.h>
#include <unistd.h>

enum { TIMEOUT_MS = 10000 };

struct attempt {
    const struct trace_plan *plan;
    struct started_trace *trace;
};

char *trace_refusal(struct ipc_reply reply)
{
    struct cursor c = cursor_over(reply.payload);
    return xformat("its runtime would not start a trace (0x%08X). It allows 64 at a time, and "
                   "needs .NET 5 or later; end other tools' traces, and try again.",
                   cursor_u32(&c));
}

static struct attach_error ask(const struct diagnostics *diagnostics, const struct trace_plan *plan,
                               enum ipc_command command, struct started_trace *trace)
{
    struct buffer request = trace_plan_request(plan, command);
    struct ipc_reply reply;
    *trace = (struct started_trace){0};
    trace->fd = diagnostics_ask(diagnostics, command, buffer_span(&request), TIMEOUT_MS,
                                &trace->input, &reply);
    buffer_free(&request);
    struct cursor c = cursor_over(reply.payload);
    if (reply.accepted) {
        trace->session = cursor_u64(&c);
        buffer_drop_front(&trace->input, reply.size);
        return (struct attach_error){0};
    }
    enum ipc_command older = trace_plan_older_command(command, reply);
    struct attach_error failure = {0};
    if (trace->fd < 0) {
        failure = attach_error_in_socket(diagnostics, trace->fd);
    } else {
        failure = (struct attach_error){"refused", older ? NULL : trace_refusal(reply), false};
        close(trace->fd);
    }
    buffer_free(&trace->input);
    return older ? ask(diagnostics, plan, older, trace) : failure;
}

static int send_stop(const struct diagnostics *diagnostics, uint64_t session)
{
    return diagnostics_send(diagnostics, IPC_STOP_TRACING,
                            (struct span){(const uint8_t *)&session, sizeof(session)});
}

static void read_to_end(const struct diagnostics *diagnostics, struct started_trace *trace)
{
    int stop = send_stop(diagnostics, trace->session);
    while (stop >= 0 &&
           ipc_receive(trace->fd, &trace->input, now_ns() + TIMEOUT_MS * NS_PER_MS) == 0)
        continue;
    if (stop >= 0)
        close(stop);
    close(trace->fd);
}

static struct attach_error begin(const struct diagnostics *diagnostics,
                                 const struct attempt *attempt)
{
    struct attach_error failure =
        ask(diagnostics, attempt->plan, IPC_COLLECT_TRACING_4, attempt->trace);
    /*
     * .NET 11 replies before it has turned the providers on, but it handles no other command until
     * it has. So asking for the version also waits for the providers.
     */
    if (!failure.brief)
        diagnostics_runtime_version(diagnostics, TIMEOUT_MS, &attempt->trace->version);
    return failure;
}

static struct attach_error reach(const struct diagnostics *diagnostics, void *context)
{
    const struct attempt *attempt = context;
    struct attach_error failure = trace_hazard_find(diagnostics, attempt->plan, TIMEOUT_MS);
    if (failure.brief)
        return failure;
    struct other_traces others;
    other_traces_find(&others, diagnostics->process->pid);
    failure = begin(diagnostics, attempt);
    while (!failure.brief && other_traces_interfered(&others)) {
        read_to_end(diagnostics, attempt->trace);
        buffer_free(&attempt->trace->input);
        free(attempt->trace->version);
        failure = begin(diagnostics, attempt);
    }
    return failure;
}

struct attach_error trace_start(pid_t pid, const struct trace_plan *plan,
                                struct started_trace *trace)
{
    return attach_by(pid, attach_error_for_diagnostics, reach, &(struct attempt){plan, trace});
}

int trace_ask_to_stop(pid_t pid, uint64_t session)
{
    struct process process;
    int fd = -ESRCH;
    if (process_open(&process, pid)) {
        struct diagnostics diagnostics;
        diagnostics_locate(&diagnostics, &process);
        fd = send_stop(&diagnostics, session);
        diagnostics_close(&diagnostics);
    }
    process_close(&process);
    return fd;
}
