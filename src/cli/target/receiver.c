#include "cli/target/receiver.h"

#include "cli/support/memory.h"
#include "cli/support/message.h"
#include "cli/support/socket_peer.h"
#include "cli/support/text.h"
#include "cli/target/process.h"
#include "shared/format/agent_protocol.h"
#include "shared/format/record_encoder.h"
#include "shared/platform/linux/socket_address.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#define CLOSING_TIMEOUT_NS (3 * NS_PER_S)
#define LONGEST_SILENCE_NS (180 * NS_PER_S)
#define LOST_BY_CTRL_C_NS NS_PER_S

enum { READ_SIZE = 256 << 10 };

struct agent_connection {
    int fd;
    bool has_token;
    uint32_t stream;
    struct buffer input;
    struct annotator annotator;
};

void receiver_init(struct receiver *receiver, struct writer *writer)
{
    *receiver = (struct receiver){.listener = -1, .socket_name = "corscope-", .writer = writer};
}

int receiver_listen(struct receiver *receiver)
{
    if (!random_hex(strchr(receiver->socket_name, 0), 16) ||
        !random_hex(receiver->token, sizeof(receiver->token) - 1))
        return -errno;
    /* An abstract name needs no writable folder, and leaves nothing behind if we are killed. */
    struct sockaddr_un address;
    socklen_t size = abstract_address(span_of_string(receiver->socket_name), &address);
    receiver->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (receiver->listener < 0 ||
        bind(receiver->listener, (struct sockaddr *)&address, size) != 0 ||
        listen(receiver->listener, SOMAXCONN) != 0)
        return -errno;
    return 0;
}

static void stop_listening(struct receiver *receiver)
{
    if (receiver->listener >= 0)
        close(receiver->listener);
    receiver->listener = -1;
}

void receiver_add(struct receiver *receiver, int fd, bool trusted)
{
    struct agent_connection agent = {.fd = fd, .has_token = trusted};
    struct socket_peer peer;
    socket_peer_identify(fd, &peer);
    annotator_init(&agent.annotator, peer.pid);
    arrput(receiver->agents, agent);
    if (trusted)
        receiver->last_message_at = now_ns();
}

bool receiver_agents_are_stuck(struct receiver *receiver, uint64_t timeout_ns)
{
    uint64_t now = now_ns();
    uint64_t silence = now - receiver->last_message_at;
    if (silence < RECEIVER_CHECK_INTERVAL_NS)
        return false;
    if (now - receiver->checked_at >= RECEIVER_CHECK_INTERVAL_NS) {
        uint64_t cpu_ns = 0;
        bool is_running = false;
        for (size_t i = 0; i < arrlenu(receiver->agents); i++) {
            const struct agent_connection *agent = &receiver->agents[i];
            is_running |= agent->has_token && process_add_threads_time(agent->annotator.pid,
                                                                       AGENT_THREAD_NAME, &cpu_ns);
        }
        if (is_running || cpu_ns != receiver->agents_cpu_ns)
            receiver->last_active_at = now;
        receiver->agents_cpu_ns = cpu_ns;
        receiver->checked_at = now;
    }
    return silence >= LONGEST_SILENCE_NS ||
           (silence >= timeout_ns && now - receiver->last_active_at >= timeout_ns);
}

bool receiver_is_over(const struct receiver *receiver)
{
    return receiver->listener < 0 && arrlenu(receiver->agents) == 0;
}

static void accept_agents(struct receiver *receiver)
{
    int fd;
    while ((fd = accept4(receiver->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0)
        receiver_add(receiver, fd, false);
    if (errno == EMFILE || errno == ENFILE) {
        say("out of file descriptors, so processes that start from now on are not recorded. "
            "Raise the limit with `ulimit -n`.");
        stop_listening(receiver);
    }
}

static void keep_note(struct receiver *receiver, struct cursor body)
{
    char *note = text_from_bytes(cursor_block(&body));
    snprintf(receiver->last_note, sizeof(receiver->last_note), "%s", note);
    free(note);
}

static void begin_next_part(struct agent_connection *agent)
{
    pid_t pid = agent->annotator.pid;
    annotator_free(&agent->annotator);
    annotator_init(&agent->annotator, pid);
    agent->stream = 0;
}

static bool take_chunk(struct receiver *receiver, struct agent_connection *agent, struct span bytes)
{
    struct buffer out = {0};
    chunk_begin(&out);
    struct cursor records = cursor_over(bytes);
    bool is_valid = true;
    for (struct record record; is_valid && record_read(&records, &record);) {
        if (agent->has_token && record.kind == RECORD_NOTE)
            keep_note(receiver, record.body);
        if (agent->has_token && record.kind == RECORD_REFUSAL) {
            free(receiver->refusal);
            receiver->refusal = text_from_bytes(cursor_rest(&record.body));
            is_valid = false;
        } else if (agent->has_token)
            is_valid = annotator_pass(&agent->annotator, &receiver->symbols, record, &out);
        else
            is_valid = agent->has_token =
                record.kind == RECORD_TOKEN && span_is(cursor_rest(&record.body), receiver->token);
    }
    is_valid = is_valid && !records.failed;
    if (is_valid) {
        writer_add(receiver->writer, &agent->stream, &out);
        receiver->last_message_at = now_ns();
    }
    buffer_free(&out);
    if (is_valid && agent->annotator.process.goes_on)
        begin_next_part(agent);
    return is_valid;
}

/* Returns false when the connection is over. */
static bool read_agent(struct receiver *receiver, struct agent_connection *agent)
{
    static uint8_t received[READ_SIZE];
    ssize_t count = read(agent->fd, received, sizeof(received));
    if (count <= 0)
        return count < 0 && errno == EAGAIN;
    buffer_add(&agent->input, received, (size_t)count);

    struct cursor input = cursor_over(buffer_span(&agent->input));
    struct chunk chunk;
    enum chunk_status status;
    while ((status = chunk_read(&input, &chunk)) == CHUNK_WHOLE) {
        if (!take_chunk(receiver, agent, chunk.records))
            return false;
    }
    buffer_drop_front(&agent->input, agent->input.size - input.left);
    /*
     * An agent's first chunk is small, so we buffer little for a peer that has not sent the token.
     */
    return status == CHUNK_PARTIAL && (agent->has_token || agent->input.size < READ_SIZE);
}

static void drop_agent(struct receiver *receiver, size_t index)
{
    struct agent_connection *agent = &receiver->agents[index];
    if (agent->stream && !agent->annotator.process.ended)
        arrput(receiver->lost, ((struct lost_agent){agent->stream, now_ns()}));
    receiver->snapshot_ending = agent->annotator.process.snapshot;
    close(agent->fd);
    buffer_free(&agent->input);
    annotator_free(&agent->annotator);
    arrdel(receiver->agents, index);
}

/*
 * Ends the streams of lost agents once Ctrl+C can no longer explain their loss. Returns the time at
 * which the next one is due.
 */
static uint64_t end_lost_streams(struct receiver *receiver, uint64_t now)
{
    while (arrlenu(receiver->lost) && receiver->lost->time + LOST_BY_CTRL_C_NS <= now) {
        writer_end_stream(receiver->writer, receiver->lost->stream);
        arrdel(receiver->lost, 0);
    }
    return arrlenu(receiver->lost) ? receiver->lost->time + LOST_BY_CTRL_C_NS : UINT64_MAX;
}

unsigned receiver_serve(struct receiver *receiver, const int *others, size_t other_count,
                        uint64_t deadline)
{
    size_t count = arrlenu(receiver->agents);
    struct pollfd *polled = xcalloc(count + 1 + other_count, sizeof(*polled));
    for (size_t i = 0; i < count; i++)
        polled[i] = (struct pollfd){.fd = receiver->agents[i].fd, .events = POLLIN};
    polled[count] = (struct pollfd){.fd = receiver->listener, .events = POLLIN};
    for (size_t i = 0; i < other_count; i++)
        polled[count + 1 + i] = (struct pollfd){.fd = others[i], .events = POLLIN};
    uint64_t now = now_ns();
    uint64_t due = receiver->is_closing ? UINT64_MAX : end_lost_streams(receiver, now);
    deadline = due < deadline ? due : deadline;
    struct timespec timeout = timespec_of_ns(deadline > now ? deadline - now : 0);
    ppoll(polled, count + 1 + other_count, deadline == UINT64_MAX ? NULL : &timeout, NULL);

    for (size_t i = 0, dropped = 0; i < count; i++) {
        struct agent_connection *agent = &receiver->agents[i - dropped];
        if (polled[i].revents && !read_agent(receiver, agent)) {
            receiver->exit_announced |= agent->annotator.process.exited;
            receiver->broken_off |= !agent->annotator.process.ended;
            drop_agent(receiver, i - dropped++);
        }
    }
    if (polled[count].revents)
        accept_agents(receiver);
    unsigned readable = 0;
    for (size_t i = 0; i < other_count; i++)
        readable |= polled[count + 1 + i].revents ? 1U << i : 0;
    free(polled);
    return readable;
}

static void write_stop(struct writer *writer, uint32_t stream)
{
    struct buffer out = {0};
    chunk_begin(&out);
    record_write_fields(&out, RECORD_END, &(struct number_record){END_RECORDING_STOPPED});
    writer_add(writer, &stream, &out);
    buffer_free(&out);
}

void receiver_close(struct receiver *receiver, bool interrupted)
{
    uint64_t start = now_ns();
    receiver->is_closing = true;
    if (receiver->listener >= 0)
        accept_agents(receiver);
    stop_listening(receiver);
    for (size_t i = 0; i < arrlenu(receiver->agents); i++)
        shutdown(receiver->agents[i].fd, SHUT_WR);
    /* An agent that ends with a heap snapshot keeps sending, and we wait for as long as it does. */
    receiver->last_message_at = start;
    while (arrlenu(receiver->agents) > 0 && !receiver->writer->error &&
           !receiver_agents_are_stuck(receiver, CLOSING_TIMEOUT_NS))
        receiver_serve(receiver, NULL, 0, now_ns() + RECEIVER_CHECK_INTERVAL_NS);
    receiver->unanswered = arrlenu(receiver->agents) > 0;
    for (size_t i = 0; interrupted && i < arrlenu(receiver->lost); i++) {
        if (receiver->lost[i].time + LOST_BY_CTRL_C_NS > start)
            write_stop(receiver->writer, receiver->lost[i].stream);
    }
    while (arrlenu(receiver->agents) > 0)
        drop_agent(receiver, arrlenu(receiver->agents) - 1);
    arrfree(receiver->agents);
    arrfree(receiver->lost);
    free(receiver->refusal);
    receiver->refusal = NULL;
    symbol_cache_free(receiver->symbols);
    receiver->symbols = NULL;
}
