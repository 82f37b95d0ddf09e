#include "cli/target/trace_sessions.h"

#include "cli/support/memory.h"
#include "cli/support/poll_set.h"
#include "cli/support/socket_peer.h"
#include "cli/target/port.h"
#include "cli/target/port_copies.h"
#include "cli/target/trace_relay.h"
#include "cli/target/trace_start.h"
#include "shared/base/clock.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

enum { READ_SIZE = 256 << 10, MAX_SILENCE_MS = 5000 };

/* A runtime opens a new connection to the port for each command: start, resume and stop. */
enum next_command { NEXT_START, NEXT_RESUME, NEXT_STOP, NEXT_NONE };

struct traced_runtime {
    pid_t pid;
    enum next_command next;
    enum ipc_command start; /* the newest start command that it has not rejected */
    bool is_asked;          /* we are waiting for its reply to a start command */
    uint64_t session;
    struct relayed_stream *stream; /* NULL unless it is being traced */
};

enum link_use { LINK_PORT, LINK_NEW, LINK_IDLE, LINK_ASKED, LINK_STREAM, LINK_USED };

struct trace_link {
    int fd;
    enum link_use use;
    struct traced_runtime *runtime;
    struct buffer input;
};

struct sessions {
    struct relay relay;
    int events;
    struct port port;
    struct port_copies copies;
    struct trace_link **links;
    struct idmap runtimes;
    size_t open_count;
    bool is_closing;
    bool lacks_descriptors;
    uint32_t ending; /* the flags of RELAY_DONE */
};

static struct trace_link *add_link(struct sessions *sessions, int fd, enum link_use use)
{
    struct trace_link *link = xcalloc(1, sizeof(*link));
    *link = (struct trace_link){.fd = fd, .use = use};
    arrput(sessions->links, link);
    poll_set_add(sessions->events, fd, link);
    return link;
}

static void drop_link(struct sessions *sessions, struct trace_link *link)
{
    struct traced_runtime *runtime = link->runtime;
    if (link->use == LINK_ASKED)
        runtime->is_asked = false;
    if (link->use == LINK_STREAM) {
        relay_close_stream(runtime->stream);
        runtime->stream = NULL;
        sessions->open_count--;
    }
    for (size_t i = arrlenu(sessions->links); i-- > 0;) {
        if (sessions->links[i] == link)
            arrdelswap(sessions->links, i);
    }
    poll_set_remove(sessions->events, link->fd);
    if (link->use != LINK_PORT)
        close(link->fd);
    buffer_free(&link->input);
    free(link);
}

static struct traced_runtime *add_runtime(struct sessions *sessions, uint64_t key, pid_t pid)
{
    struct traced_runtime *runtime = xcalloc(1, sizeof(*runtime));
    runtime->pid = pid;
    runtime->start = IPC_COLLECT_TRACING_4;
    must(idmap_put_pointer(&sessions->runtimes, key, runtime));
    return runtime;
}

static bool pass_on(struct sessions *sessions, struct trace_link *link)
{
    bool goes_on = relay_take(link->runtime->stream, buffer_span(&link->input));
    buffer_truncate(&link->input, 0);
    relay_send(&sessions->relay);
    return goes_on;
}

static void become_stream(struct sessions *sessions, struct trace_link *link, uint64_t session,
                          const char *version)
{
    link->use = LINK_STREAM;
    link->runtime->is_asked = false;
    link->runtime->session = session;
    link->runtime->stream = relay_open_stream(&sessions->relay, link->runtime->pid, version);
    sessions->open_count++;
}

static bool take_reply(struct sessions *sessions, struct trace_link *link)
{
    struct ipc_reply reply;
    int error = ipc_parse_reply(buffer_span(&link->input), &reply);
    if (error)
        return error == -EAGAIN;
    struct cursor c = cursor_over(reply.payload);
    struct traced_runtime *runtime = link->runtime;
    if (reply.accepted) {
        become_stream(sessions, link, cursor_u64(&c), NULL);
        buffer_drop_front(&link->input, reply.size);
    } else if ((runtime->start = trace_plan_older_command(runtime->start, reply))) {
        runtime->next = NEXT_START;
    } else {
        char *refusal = trace_refusal(reply);
        relay_notice(&sessions->relay,
                     xformat("process %d is not traced: %s", runtime->pid, refusal));
        free(refusal);
    }
    return reply.accepted;
}

/* Sends the runtime's next command on an idle connection, if that command is due. */
static void send_next_command(const struct sessions *sessions, struct trace_link *link)
{
    struct traced_runtime *runtime = link->runtime;
    if (runtime->is_asked)
        return;
    if (runtime->next == NEXT_START && !sessions->is_closing) {
        runtime->is_asked = true;
        struct buffer request = trace_plan_request(sessions->relay.plan, runtime->start);
        /* We resume the runtime next, whether or not the session starts. */
        if (ipc_send(link->fd, runtime->start, buffer_span(&request)) != 0)
            shutdown(link->fd, SHUT_RDWR);
        buffer_free(&request);
        runtime->next = NEXT_RESUME;
        link->use = LINK_ASKED;
    } else if (runtime->next == NEXT_RESUME) {
        ipc_send(link->fd, IPC_RESUME_RUNTIME, (struct span){0});
        runtime->next = NEXT_STOP;
        link->use = LINK_USED;
    } else if (runtime->next == NEXT_STOP && runtime->stream && sessions->is_closing) {
        ipc_send(link->fd, IPC_STOP_TRACING,
                 (struct span){(const uint8_t *)&runtime->session, sizeof(runtime->session)});
        runtime->next = NEXT_NONE;
        link->use = LINK_USED;
    }
}

static void send_next_commands(const struct sessions *sessions)
{
    for (size_t i = 0; i < arrlenu(sessions->links); i++) {
        if (sessions->links[i]->use == LINK_IDLE)
            send_next_command(sessions, sessions->links[i]);
    }
}

static bool take_greeting(struct sessions *sessions, struct trace_link *link)
{
    uint64_t key = ipc_runtime_key(buffer_span(&link->input));
    struct socket_peer peer;
    if (!key || !socket_peer_identify(link->fd, &peer))
        return link->input.size < IPC_GREETING_SIZE;
    buffer_truncate(&link->input, 0);
    link->use = LINK_IDLE;
    link->runtime = idmap_get_pointer(&sessions->runtimes, key);
    if (link->runtime)
        return true;
    link->runtime = add_runtime(sessions, key, peer.pid);
    /* Any user can connect to the port, and another user must not write into our trace. */
    if (peer.uid != geteuid()) {
        relay_notice(
            &sessions->relay,
            xformat(
                "process %d is not traced, because it runs as another user. Attach to it with -p.",
                peer.pid));
        link->runtime->next = NEXT_RESUME;
    }
    return true;
}

/* Returns false when the connection is over. */
static bool read_link(struct sessions *sessions, struct trace_link *link)
{
    static uint8_t received[READ_SIZE];
    ssize_t count = read(link->fd, received, sizeof(received));
    if (count == 0 && link->use == LINK_STREAM && !sessions->is_closing)
        sessions->ending |= RELAY_ENDED_BY_ITSELF;
    if (count <= 0)
        return count < 0 && errno == EAGAIN;
    if (link->use == LINK_IDLE || link->use == LINK_USED)
        return true;
    buffer_add(&link->input, received, (size_t)count);
    bool goes_on = link->use == LINK_NEW ? take_greeting(sessions, link)
                                         : link->use == LINK_STREAM || take_reply(sessions, link);
    return link->use == LINK_STREAM ? pass_on(sessions, link) : goes_on;
}

/* Closes the port, so that the keeper process takes it over. */
static void release_port(struct sessions *sessions)
{
    for (size_t i = arrlenu(sessions->links); i-- > 0;) {
        if (sessions->links[i]->use == LINK_PORT)
            drop_link(sessions, sessions->links[i]);
    }
    port_copies_remove(&sessions->copies);
    port_close(&sessions->port);
}

static void accept_runtimes(struct sessions *sessions, int listener)
{
    for (int fd; (fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0;)
        add_link(sessions, fd, LINK_NEW);
    sessions->lacks_descriptors |= errno == EMFILE || errno == ENFILE;
}

static void serve(struct sessions *sessions)
{
    void *ready[POLL_SET_MAX_READY];
    size_t count = poll_set_ready(sessions->events, ready);
    for (size_t i = 0; i < count; i++) {
        struct trace_link *link = ready[i];
        if (link->use == LINK_PORT)
            accept_runtimes(sessions, link->fd);
        else if (!read_link(sessions, link))
            drop_link(sessions, link);
    }
    send_next_commands(sessions);
    if (sessions->lacks_descriptors && sessions->port.listener >= 0) {
        relay_notice(&sessions->relay,
                     xstrdup("out of file descriptors, so processes that start from now on are not "
                             "traced. Raise the limit with `ulimit -n`."));
        release_port(sessions);
    }
}

static void take_port_copy(void *context, pid_t pid, int listener)
{
    struct sessions *sessions = context;
    if (listener >= 0)
        add_link(sessions, listener, LINK_PORT);
    else
        relay_notice(&sessions->relay,
                     xformat("process %d waits for the port %s, which cannot be made where it "
                             "runs: %s. Remove DOTNET_DiagnosticPorts from its environment.",
                             pid, sessions->port.path, strerror(-listener)));
}

static bool listen_for_runtimes(struct sessions *sessions)
{
    int error = port_open(&sessions->port);
    if (error) {
        relay_add(&sessions->relay, RELAY_FAILED, (uint32_t)-error, (struct span){0});
        return false;
    }
    add_link(sessions, sessions->port.listener, LINK_PORT);
    sessions->copies = (struct port_copies){
        .path = sessions->port.path, .next_scan = now_ns() + PORT_COPIES_INTERVAL_MS * NS_PER_MS};
    char *setting = port_setting(&sessions->port);
    relay_add(&sessions->relay, RELAY_STARTED, 0, span_of_string(setting));
    free(setting);
    return true;
}

static bool attach(struct sessions *sessions, pid_t pid)
{
    struct started_trace trace;
    struct attach_error failure = trace_start(pid, sessions->relay.plan, &trace);
    if (failure.brief) {
        struct buffer text = {0};
        buffer_add_format(&text, "%s%c%s", failure.brief, 0, failure.message);
        relay_add(&sessions->relay, RELAY_FAILED, 0, buffer_span(&text));
        buffer_free(&text);
        free(failure.message);
        return false;
    }
    struct trace_link *link = add_link(sessions, trace.fd, LINK_STREAM);
    link->input = trace.input;
    link->runtime = add_runtime(sessions, 1, pid);
    become_stream(sessions, link, trace.session, trace.version);
    free(trace.version);
    relay_add(&sessions->relay, RELAY_STARTED, 0, (struct span){0});
    if (!pass_on(sessions, link))
        drop_link(sessions, link);
    return true;
}

/* Returns false if we cannot send the stop command, so that the caller does not wait for it. */
static bool stop_attached(struct sessions *sessions)
{
    const struct traced_runtime *runtime = sessions->links[0]->runtime;
    int fd = trace_ask_to_stop(runtime->pid, runtime->session);
    if (fd >= 0)
        add_link(sessions, fd, LINK_USED);
    return fd >= 0;
}

/* Serves the sessions until they end, or until they stay silent after we asked them to stop. */
static void follow(struct sessions *sessions, bool is_attached)
{
    uint64_t deadline = UINT64_MAX;
    while (now_ns() < deadline &&
           (sessions->open_count || (sessions->port.listener >= 0 && !sessions->is_closing))) {
        int wanted =
            (relay_send(&sessions->relay) ? POLLOUT : 0) | (sessions->is_closing ? 0 : POLLIN);
        struct pollfd polled[] = {
            {.fd = sessions->events, .events = POLLIN},
            {.fd = wanted ? sessions->relay.socket : -1, .events = (short)wanted}};
        poll(polled, COUNT_OF(polled), PORT_COPIES_INTERVAL_MS);
        bool is_asked_to_stop = !sessions->is_closing && (polled[1].revents & ~POLLOUT);
        sessions->is_closing |= is_asked_to_stop;
        if (is_asked_to_stop && is_attached && !stop_attached(sessions))
            return;
        serve(sessions);
        if (sessions->is_closing && (is_asked_to_stop || polled[0].revents))
            deadline = now_ns() + MAX_SILENCE_MS * NS_PER_MS;
        if (sessions->port.listener >= 0)
            port_copies_make(&sessions->copies, take_port_copy, sessions);
    }
}

_Noreturn void trace_sessions_run(const struct trace_plan *plan, pid_t pid, int socket)
{
    /*
     * A service manager may signal all of our processes, but the helper must run until the CLI
     * tells it to stop.
     */
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    struct sessions sessions = {.relay = {.plan = plan, .socket = socket},
                                .events = poll_set_open(),
                                .port = {.listener = -1, .keeper = -1}};
    if (sessions.events < 0)
        relay_add(&sessions.relay, RELAY_FAILED, (uint32_t)errno, (struct span){0});
    else if (pid ? attach(&sessions, pid) : listen_for_runtimes(&sessions))
        follow(&sessions, pid);
    sessions.ending |= sessions.open_count ? RELAY_UNANSWERED : 0;
    release_port(&sessions);
    while (arrlenu(sessions.links))
        drop_link(&sessions, arrlast(sessions.links));
    relay_add(&sessions.relay, RELAY_DONE, sessions.ending, (struct span){0});
    while (relay_send(&sessions.relay))
        poll(&(struct pollfd){.fd = socket, .events = POLLOUT}, 1, -1);
    _exit(0);
}
