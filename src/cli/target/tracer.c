#include "cli/target/tracer.h"

#include "cli/support/memory.h"
#include "cli/support/message.h"
#include "cli/target/helper.h"
#include "cli/target/port_keeper.h"
#include "cli/target/trace_relay.h"
#include "cli/target/trace_sessions.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { READ_SIZE = 256 << 10 };

void tracer_init(struct tracer *tracer)
{
    *tracer = (struct tracer){.events = -1};
}

static void take_text(struct tracer *tracer, struct relay_header header, struct span content)
{
    /* Callers never free an attach_error's `brief`, so we keep it in static memory. */
    static char brief[64];
    struct buffer copy = {0};
    buffer_add_span(&copy, content);
    const char *text = buffer_text(&copy);
    if (header.kind == RELAY_NOTICE) {
        say("%s", text);
    } else if (header.kind == RELAY_STARTED) {
        tracer->has_started = true;
        must(!*text || setenv(PORTS_VARIABLE, text, 1) == 0);
    } else if (header.number) {
        tracer->error = -(int)header.number;
    } else {
        snprintf(brief, sizeof(brief), "%s", text);
        tracer->failure = (struct attach_error){brief, xstrdup(strchr(text, 0) + 1), false};
    }
    buffer_free(&copy);
}

static void take_message(struct tracer *tracer, struct relay_header header, struct span content)
{
    const struct trace_plan *plan = tracer->plan;
    if (header.kind == RELAY_BEGIN) {
        size_t stream = plan->begin(plan->context, (pid_t)header.number);
        arrput(tracer->streams, stream);
    } else if (header.kind == RELAY_BYTES || header.kind == RELAY_END) {
        if (header.number >= arrlenu(tracer->streams))
            return;
        if (header.kind == RELAY_BYTES)
            plan->take(plan->context, tracer->streams[header.number], content);
        else if (plan->end)
            plan->end(plan->context, tracer->streams[header.number]);
    } else if (header.kind == RELAY_DONE) {
        tracer->is_done = true;
        tracer->ended_by_itself = header.number & RELAY_ENDED_BY_ITSELF;
        tracer->unanswered = header.number & RELAY_UNANSWERED;
    } else {
        take_text(tracer, header, content);
    }
}

void tracer_serve(struct tracer *tracer)
{
    static uint8_t received[READ_SIZE];
    ssize_t count = recv(tracer->events, received, sizeof(received), MSG_DONTWAIT);
    buffer_add(&tracer->input, received, count > 0 ? (size_t)count : 0);
    size_t used = 0;
    for (struct relay_header header; tracer->input.size - used >= sizeof(header);) {
        memcpy(&header, tracer->input.data + used, sizeof(header));
        struct span content =
            span_slice(buffer_span(&tracer->input), used + sizeof(header), header.size);
        if (!content.data)
            break;
        take_message(tracer, header, content);
        used += sizeof(header) + header.size;
    }
    buffer_drop_front(&tracer->input, used);
    if (count > 0 || (count < 0 && errno == EAGAIN))
        return;
    if (!tracer->is_done && tracer->has_started)
        say("the trace ends here, because its helper process %d was killed.", tracer->helper);
    tracer->is_done = true;
    close(tracer->events);
    tracer->events = -1;
}

static void wait_and_serve(struct tracer *tracer)
{
    poll(&(struct pollfd){.fd = tracer->events, .events = POLLIN}, 1, -1);
    tracer_serve(tracer);
}

static int start(struct tracer *tracer, const struct trace_plan *plan, pid_t pid)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return -errno;
    *tracer = (struct tracer){.plan = plan, .events = ends[0], .helper = fork(), .error = -EAGAIN};
    if (tracer->helper == 0) {
        setsid();
        helper_begin("trace-relay", ends[1], ends[1]);
        trace_sessions_run(plan, pid, ends[1]);
    }
    close(ends[1]);
    while (!tracer->has_started && !tracer->is_done)
        wait_and_serve(tracer);
    if (tracer->has_started)
        return 0;
    tracer_close(tracer);
    return tracer->error;
}

int tracer_listen(struct tracer *tracer, const struct trace_plan *plan)
{
    return start(tracer, plan, 0);
}

struct attach_error tracer_attach(struct tracer *tracer, const struct trace_plan *plan, pid_t pid)
{
    int error = start(tracer, plan, pid);
    if (!error || tracer->failure.brief)
        return tracer->failure;
    return (struct attach_error){
        "failed", xformat("%s. Raise the limits with `ulimit -n` and `-u`.", strerror(-error)),
        false};
}

bool tracer_is_over(const struct tracer *tracer)
{
    return !tracer->plan || tracer->is_done;
}

void tracer_close(struct tracer *tracer)
{
    if (!tracer->plan)
        return;
    if (tracer->events >= 0)
        shutdown(tracer->events, SHUT_WR);
    while (tracer->events >= 0)
        wait_and_serve(tracer);
    if (tracer->helper > 0)
        waitpid(tracer->helper, NULL, 0);
    buffer_free(&tracer->input);
    arrfree(tracer->streams);
    tracer->plan = NULL;
}
