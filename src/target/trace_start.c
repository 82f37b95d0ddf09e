#include "target/trace_start.h"

#include "base/clock.h"
#include "base/other_traces.h"
#include "eventpipe/nettrace.h"
#include "eventpipe/payload.h"
#include "eventpipe/runtime_facts.h"
#include "support/memory.h"
#include "support/message.h"
#include "target/attach.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

enum { TIMEOUT_MS = 10000 };

/* A process that keeps loading and unloading assemblies may have none at one instant. */
enum { WATCH_MS = 150 };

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

static struct obstacle ask(const struct diagnostics *diagnostics, const struct trace_plan *plan,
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
        return (struct obstacle){0};
    }
    enum ipc_command older = trace_plan_older_command(command, reply);
    struct obstacle obstacle = {0};
    if (trace->fd < 0) {
        obstacle = obstacle_in_socket(diagnostics, trace->fd);
    } else {
        obstacle = (struct obstacle){"refused", older ? NULL : trace_refusal(reply), false};
        close(trace->fd);
    }
    buffer_free(&trace->input);
    return older ? ask(diagnostics, plan, older, trace) : obstacle;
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

/* Empty if it fails. */
static struct buffer take_rundown(const struct diagnostics *diagnostics, enum rundown rundown)
{
    struct trace_plan empty = {.buffer_mb = 1,
                               .with_stacks = true,
                               .rundown = rundown,
                               .may_unload = rundown != RUNDOWN_OF_ALL};
    bool watches = rundown == RUNDOWN_OF_ASSEMBLIES;
    providers_add(&empty.providers, watches ? RUNTIME_PROVIDER : "Corscope-Nothing", KEYWORD_LOADER,
                  LEVEL_INFORMATIONAL, "");
    struct started_trace trace;
    struct obstacle obstacle = ask(diagnostics, &empty, IPC_COLLECT_TRACING_4, &trace);
    providers_free(empty.providers);
    free(obstacle.message);
    if (obstacle.brief)
        return (struct buffer){0};
    poll(NULL, 0, watches ? WATCH_MS : 0);
    read_to_end(diagnostics, &trace);
    return trace.input;
}

static void look_for_collectible(void *is_found, const struct trace_event *event)
{
    enum { IS_COLLECTIBLE = 8 };
    struct payload payload = {0};
    if (!event_is(event, PROVIDER_RUNDOWN, RUNDOWN_ASSEMBLY) &&
        !event_is(event, PROVIDER_RUNTIME, EVENT_ASSEMBLY_LOADED) &&
        !event_is(event, PROVIDER_RUNTIME, EVENT_ASSEMBLY_UNLOADED))
        return;
    payload_decode(&payload, event);
    *(bool *)is_found |= (payload_integer(&payload, "AssemblyFlags") & IS_COLLECTIBLE) != 0;
    payload_free(&payload);
}

static bool has_collectible_assembly(const struct diagnostics *diagnostics)
{
    bool is_found = false;
    struct buffer list = take_rundown(diagnostics, RUNDOWN_OF_ASSEMBLIES);
    struct catalogue catalogue = {0};
    struct nettrace trace = {
        .catalogue = &catalogue, .take = look_for_collectible, .context = &is_found};
    nettrace_feed(&trace, buffer_span(&list));
    nettrace_free(&trace);
    catalogue_free(&catalogue);
    buffer_free(&list);
    return is_found;
}

static struct obstacle reach(const struct diagnostics *diagnostics, void *context)
{
    const struct attempt *attempt = context;
    struct trace_plan plan = *attempt->plan;
    struct other_traces others;
    other_traces_find(&others, diagnostics->process->pid);
    plan.may_unload = plan.with_stacks && has_collectible_assembly(diagnostics);
    struct obstacle obstacle = ask(diagnostics, &plan, IPC_COLLECT_TRACING_4, attempt->trace);
    while (!obstacle.brief && other_traces_interfered(&others)) {
        read_to_end(diagnostics, attempt->trace);
        buffer_free(&attempt->trace->input);
        obstacle = ask(diagnostics, &plan, IPC_COLLECT_TRACING_4, attempt->trace);
    }
    if (obstacle.brief || !plan.with_stacks)
        return obstacle;
    if (plan.may_unload)
        say("methods that were compiled before now may have no names: process %d has assemblies "
            "that can be unloaded, and could crash in listing its methods. The agent of `corscope "
            "record` names them safely.",
            diagnostics->process->pid);
    /* After the session has begun, so that no method falls between the list and the events. */
    attempt->trace->rundown =
        take_rundown(diagnostics, plan.may_unload ? RUNDOWN_OF_PRECOMPILED : RUNDOWN_OF_ALL);
    return obstacle;
}

struct obstacle trace_start(pid_t pid, const struct trace_plan *plan, struct started_trace *trace)
{
    return attach_by(pid, obstacle_to_diagnostics, reach, &(struct attempt){plan, trace});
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
