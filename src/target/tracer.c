#include "target/tracer.h"

#include "eventpipe/splice.h"
#include "support/memory.h"
#include "support/message.h"
#include "target/trace_start.h"

#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <unistd.h>

enum { READ_SIZE = 256 << 10, MAX_SILENCE_MS = 5000 };

/* A runtime at the port connects anew for each command: to start, to resume, and to stop. */
enum next_command { NEXT_START, NEXT_RESUME, NEXT_STOP, NEXT_NONE };

struct traced_runtime {
    pid_t pid;
    enum next_command next;
    enum ipc_command start; /* the newest that it may know */
    bool is_asked;          /* it owes the answer to a start */
    bool is_streaming;
    bool has_begun; /* the plan knows of its stream */
    uint64_t session;
    size_t stream;
    struct buffer rundown;
};

enum link_use { LINK_NEW, LINK_SPARE, LINK_ASKED, LINK_STREAM, LINK_SPENT };

struct trace_link {
    int fd;
    enum link_use use;
    struct traced_runtime *runtime;
    struct buffer input;
};

void tracer_init(struct tracer *tracer)
{
    *tracer = (struct tracer){.events = -1, .port = {-1, -1}};
}

static void watch(const struct tracer *tracer, int fd, struct trace_link *link)
{
    epoll_ctl(tracer->events, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN, {.ptr = link}});
}

static struct trace_link *add_link(struct tracer *tracer, int fd, enum link_use use)
{
    struct trace_link *link = xcalloc(1, sizeof(*link));
    *link = (struct trace_link){.fd = fd, .use = use};
    arrput(tracer->links, link);
    watch(tracer, fd, link);
    return link;
}

static void drop_link(struct tracer *tracer, struct trace_link *link)
{
    struct traced_runtime *runtime = link->runtime;
    if (link->use == LINK_ASKED)
        runtime->is_asked = false;
    if (link->use == LINK_STREAM) {
        if (runtime->has_begun && tracer->plan->end)
            tracer->plan->end(tracer->plan->context, runtime->stream);
        runtime->is_streaming = false;
        buffer_free(&runtime->rundown);
        tracer->open_sessions--;
        tracer->ended_by_itself |= !tracer->is_closing;
    }
    for (size_t i = arrlenu(tracer->links); i-- > 0;) {
        if (tracer->links[i] == link)
            arrdelswap(tracer->links, i);
    }
    epoll_ctl(tracer->events, EPOLL_CTL_DEL, link->fd, NULL);
    close(link->fd);
    buffer_free(&link->input);
    free(link);
}

static struct traced_runtime *add_runtime(struct tracer *tracer, uint64_t key, pid_t pid)
{
    struct traced_runtime *runtime = xcalloc(1, sizeof(*runtime));
    runtime->pid = pid;
    runtime->start = IPC_COLLECT_TRACING_4;
    must(idmap_put_pointer(&tracer->runtimes, key, runtime));
    return runtime;
}

static void pass_on(const struct tracer *tracer, struct trace_link *link)
{
    const struct trace_plan *plan = tracer->plan;
    struct traced_runtime *runtime = link->runtime;
    if (!runtime->has_begun) {
        if (link->input.size < NETTRACE_HEADER_SIZE)
            return;
        struct buffer start = {0};
        buffer_add(&start, link->input.data, NETTRACE_HEADER_SIZE);
        buffer_drop_front(&link->input, NETTRACE_HEADER_SIZE);
        splice_rundown(&start, buffer_span(&runtime->rundown));
        buffer_free(&runtime->rundown);
        runtime->stream = plan->begin(plan->context, runtime->pid);
        runtime->has_begun = true;
        plan->take(plan->context, runtime->stream, buffer_span(&start));
        buffer_free(&start);
    }
    if (link->input.size)
        plan->take(plan->context, runtime->stream, buffer_span(&link->input));
    buffer_truncate(&link->input, 0);
}

static void become_stream(struct tracer *tracer, struct trace_link *link, uint64_t session)
{
    link->use = LINK_STREAM;
    link->runtime->is_asked = false;
    link->runtime->session = session;
    link->runtime->is_streaming = true;
    tracer->open_sessions++;
}

static bool take_reply(struct tracer *tracer, struct trace_link *link)
{
    struct ipc_reply reply;
    int error = ipc_parse_reply(buffer_span(&link->input), &reply);
    if (error)
        return error == -EAGAIN;
    struct cursor c = cursor_over(reply.payload);
    struct traced_runtime *runtime = link->runtime;
    if (reply.accepted) {
        become_stream(tracer, link, cursor_u64(&c));
        buffer_drop_front(&link->input, reply.size);
    } else if ((runtime->start = trace_plan_older_command(runtime->start, reply))) {
        runtime->next = NEXT_START;
    } else {
        char *refusal = trace_refusal(reply);
        say("process %d is not traced: %s", runtime->pid, refusal);
        free(refusal);
    }
    return reply.accepted;
}

/* Gives a spare connection its runtime's next command, if that is due. */
static void use_spare(const struct tracer *tracer, struct trace_link *link)
{
    struct traced_runtime *runtime = link->runtime;
    if (runtime->is_asked)
        return;
    if (runtime->next == NEXT_START && !tracer->is_closing) {
        runtime->is_asked = true;
        struct buffer request = trace_plan_request(tracer->plan, runtime->start);
        /* Whatever comes of it, the runtime must go on. */
        if (ipc_send(link->fd, runtime->start, buffer_span(&request)) != 0)
            shutdown(link->fd, SHUT_RDWR);
        buffer_free(&request);
        runtime->next = NEXT_RESUME;
        link->use = LINK_ASKED;
    } else if (runtime->next == NEXT_RESUME) {
        ipc_send(link->fd, IPC_RESUME_RUNTIME, (struct span){0});
        runtime->next = NEXT_STOP;
        link->use = LINK_SPENT;
    } else if (runtime->next == NEXT_STOP && runtime->is_streaming && tracer->is_closing) {
        ipc_send(link->fd, IPC_STOP_TRACING,
                 (struct span){(const uint8_t *)&runtime->session, sizeof(runtime->session)});
        runtime->next = NEXT_NONE;
        link->use = LINK_SPENT;
    }
}

static void use_spares(const struct tracer *tracer)
{
    for (size_t i = 0; i < arrlenu(tracer->links); i++) {
        if (tracer->links[i]->use == LINK_SPARE)
            use_spare(tracer, tracer->links[i]);
    }
}

static bool take_greeting(struct tracer *tracer, struct trace_link *link)
{
    uint64_t key = ipc_greeter(buffer_span(&link->input));
    struct ucred peer;
    if (!key ||
        getsockopt(link->fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)}) != 0)
        return link->input.size < IPC_GREETING_SIZE;
    buffer_truncate(&link->input, 0);
    link->use = LINK_SPARE;
    link->runtime = idmap_get_pointer(&tracer->runtimes, key);
    if (link->runtime)
        return true;
    link->runtime = add_runtime(tracer, key, peer.pid);
    /* Anyone can reach the port, and a stranger must not write into the trace. */
    if (peer.uid != geteuid()) {
        say("process %d is not traced, because it runs as another user. Attach to it with -p.",
            peer.pid);
        link->runtime->next = NEXT_RESUME;
    }
    return true;
}

/* False when the connection is over. */
static bool read_link(struct tracer *tracer, struct trace_link *link)
{
    static uint8_t received[READ_SIZE];
    ssize_t count = read(link->fd, received, sizeof(received));
    if (count <= 0)
        return count < 0 && errno == EAGAIN;
    if (link->use == LINK_SPARE || link->use == LINK_SPENT)
        return true;
    buffer_add(&link->input, received, (size_t)count);
    bool goes_on = link->use == LINK_NEW ? take_greeting(tracer, link)
                                         : link->use == LINK_STREAM || take_reply(tracer, link);
    if (link->use == LINK_STREAM)
        pass_on(tracer, link);
    return goes_on;
}

static void let_go_of_port(struct tracer *tracer)
{
    epoll_ctl(tracer->events, EPOLL_CTL_DEL, tracer->port.listener, NULL);
    port_close(&tracer->port);
}

static void accept_runtimes(struct tracer *tracer)
{
    for (int fd;
         (fd = accept4(tracer->port.listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0;)
        add_link(tracer, fd, LINK_NEW);
    if (errno == EMFILE || errno == ENFILE) {
        say("out of file descriptors, so processes that start from now on are not traced. Raise "
            "the limit with `ulimit -n`.");
        let_go_of_port(tracer);
    }
}

void tracer_serve(struct tracer *tracer)
{
    struct epoll_event ready[64];
    int count = epoll_wait(tracer->events, ready, COUNT_OF(ready), 0);
    for (int i = 0; i < count; i++) {
        struct trace_link *link = ready[i].data.ptr;
        if (!link)
            accept_runtimes(tracer);
        else if (!read_link(tracer, link))
            drop_link(tracer, link);
    }
    use_spares(tracer);
}

static int take_plan(struct tracer *tracer, const struct trace_plan *plan)
{
    tracer->events = epoll_create1(EPOLL_CLOEXEC);
    tracer->plan = tracer->events < 0 ? NULL : plan;
    return tracer->plan ? 0 : -errno;
}

int tracer_listen(struct tracer *tracer, const struct trace_plan *plan)
{
    int error = take_plan(tracer, plan);
    error = error ? error : port_open(&tracer->port);
    if (!error)
        watch(tracer, tracer->port.listener, NULL);
    return error;
}

struct obstacle tracer_attach(struct tracer *tracer, const struct trace_plan *plan, pid_t pid)
{
    int error = take_plan(tracer, plan);
    if (error)
        return (struct obstacle){
            "failed", xformat("%s. Raise the limit with `ulimit -n`.", strerror(-error)), false};
    struct started_trace trace;
    struct obstacle obstacle = trace_start(pid, plan, &trace);
    if (obstacle.brief)
        return obstacle;
    struct trace_link *link = add_link(tracer, trace.fd, LINK_STREAM);
    link->input = trace.input;
    link->runtime = add_runtime(tracer, 1, pid);
    tracer->is_attached = true;
    link->runtime->rundown = trace.rundown;
    become_stream(tracer, link, trace.session);
    pass_on(tracer, link);
    return obstacle;
}

bool tracer_is_over(const struct tracer *tracer)
{
    return tracer->port.listener < 0 && !tracer->open_sessions;
}

/* False if there is no way to ask it, and so no use in waiting. */
static bool stop_attached(struct tracer *tracer)
{
    const struct traced_runtime *runtime = tracer->links[0]->runtime;
    int fd = trace_ask_to_stop(runtime->pid, runtime->session);
    if (fd >= 0)
        add_link(tracer, fd, LINK_SPENT);
    return fd >= 0;
}

void tracer_close(struct tracer *tracer)
{
    if (!tracer->plan)
        return;
    tracer->is_closing = true;
    int patience = !tracer->is_attached || !tracer->open_sessions || stop_attached(tracer)
                       ? MAX_SILENCE_MS
                       : 0;
    use_spares(tracer);
    struct pollfd events = {.fd = tracer->events, .events = POLLIN};
    while (tracer->open_sessions && poll(&events, 1, patience) > 0)
        tracer_serve(tracer);
    tracer->unanswered = tracer->open_sessions;
    let_go_of_port(tracer);
    while (arrlenu(tracer->links))
        drop_link(tracer, arrlast(tracer->links));
    arrfree(tracer->links);
    idmap_free_with_values(&tracer->runtimes);
    close(tracer->events);
    tracer->events = -1;
    tracer->plan = NULL;
}
