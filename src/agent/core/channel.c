#include "agent/core/channel.h"

#include "shared/base/clock.h"
#include "shared/base/idmap.h"
#include "shared/platform/files.h"
#include "shared/platform/os_process.h"
#include "shared/rotation/part_file.h"
#include "shared/rotation/splitter.h"

#include <stdlib.h>

#define POLL_NS (100 * NS_PER_MS)
#define RETRY_NS (2 * NS_PER_MS)
#define LONGEST_STALL_NS (30 * NS_PER_S)

enum { MAX_QUEUED = 16 << 20 };

struct buffer channel_definitions;
struct buffer channel_new_nodes;

static struct definition_table table;
static struct local_socket listener;
static bool expects_request;

static struct channel {
    struct local_socket cli;
    struct series files; /* used if the client has no CLI */
    struct part_file file;
    struct splitter splitter;
    struct buffer queue;
    size_t sent;          /* of the queue */
    size_t largest_chunk; /* does not count against the limit, since one PDB may pass that */
    uint64_t last_try;
    uint64_t stalled_for;
    bool is_overrun; /* it takes no more records, but what is queued still goes out */
    bool is_broken;
} channels[MAX_CLIENTS];

static client_set writing; /* the clients that still accept records */
static client_set open_channels;

struct definition_table *channel_definition_table(void)
{
    return &table;
}

void channel_adopt(struct client *client, struct local_socket connected)
{
    struct channel *channel = &channels[client->index];
    *channel = (struct channel){.cli = connected};
    splitter_init(&channel->splitter, &table, 0);
    writing |= client_bit(client);
    open_channels |= client_bit(client);
}

bool channel_connect(struct client *client, struct span socket_name)
{
    struct local_socket socket = local_socket_connect(socket_name);
    if (local_socket_is_open(socket))
        channel_adopt(client, socket);
    return local_socket_is_open(socket);
}

bool channel_write_to(struct client *client, const char *folder, struct retention keep)
{
    /* The application may change its working folder, and its environment. */
    char *path = folder_make(folder) == 0 ? file_real_path(folder) : NULL;
    if (path) {
        channel_adopt(client, (struct local_socket){0});
        channels[client->index].files = (struct series){{path, "", keep}, .is_bare = true};
    }
    return path;
}

void channel_split(struct client *client)
{
    channels[client->index].splitter.key =
        hash_u64(hash_u64(clock_ns(CLOCK_REALTIME)) + now_ns() + (uint64_t)os_process_id()) | 1;
}

void channel_set_listener(struct local_socket socket)
{
    listener = socket;
}

void channel_expect_request(bool is_expected)
{
    expects_request = is_expected;
}

client_set channel_clients(void)
{
    return writing;
}

static size_t queued(const struct channel *channel)
{
    return channel->is_broken ? 0 : channel->queue.size - channel->sent;
}

static void try_sending(struct channel *channel)
{
    /* We cap each gap, since the clock runs on while Ctrl+Z has stopped both us and the CLI. */
    uint64_t now = now_ns();
    channel->stalled_for += now - channel->last_try < POLL_NS ? now - channel->last_try : POLL_NS;
    channel->last_try = now;
    channel->is_broken |= queued(channel) && !local_socket_is_intact(channel->cli);
    while (queued(channel)) {
        struct span rest = {channel->queue.data + channel->sent, queued(channel)};
        ssize_t count = local_socket_send(channel->cli, rest);
        if (count <= 0) {
            channel->is_broken = count == SOCKET_ENDED || channel->stalled_for >= LONGEST_STALL_NS;
            break;
        }
        channel->sent += (size_t)count;
        channel->stalled_for = 0;
    }
    if (!queued(channel)) {
        buffer_recycle(&channel->queue);
        channel->sent = channel->largest_chunk = channel->stalled_for = 0;
    } else if (channel->sent > queued(channel)) {
        buffer_drop_front(&channel->queue, channel->sent);
        channel->sent = 0;
    }
}

/* Waits briefly for a CLI to read. Returns false if a new caller is waiting for the agent. */
static bool await_readers(client_set readers, bool yields_to_caller)
{
    if (yields_to_caller && expects_request)
        return false;
    struct local_socket sockets[MAX_CLIENTS];
    size_t count = 0;
    FOR_EACH_CLIENT (client, readers)
        sockets[count++] = channels[client->index].cli;
    bool watches_listener = yields_to_caller && local_socket_is_intact(listener);
    return !local_sockets_wait(watches_listener ? listener : (struct local_socket){0}, sockets,
                               count, READY_TO_SEND, POLL_NS / NS_PER_MS);
}

static void close_channel(struct client *client)
{
    struct channel *channel = &channels[client->index];
    local_socket_close(&channel->cli);
    buffer_free(&channel->queue);
    part_file_finish(&channel->files, &channel->file);
    free((char *)channel->files.folder.path);
    *channel = (struct channel){0};
    open_channels &= ~client_bit(client);
}

/* Returns the clients that still have something queued. */
static client_set send_queued(void)
{
    client_set behind = 0;
    FOR_EACH_CLIENT (client, open_channels) {
        struct channel *channel = &channels[client->index];
        if (channel->queue.size)
            try_sending(channel);
        if (queued(channel))
            behind |= client_bit(client);
        else if (!(writing & client_bit(client)))
            close_channel(client);
    }
    return behind;
}

uint64_t channel_send_queued(void)
{
    uint64_t next = UINT64_MAX;
    client_set behind = send_queued();
    /* If a CLI has stopped reading, we try again only at the next flush. */
    FOR_EACH_CLIENT (client, behind) {
        if (channels[client->index].stalled_for < POLL_NS)
            next = now_ns() + RETRY_NS;
    }
    return next;
}

static void take_definitions(void)
{
    if (channel_new_nodes.size)
        record_write(&channel_definitions, RECORD_STACKS, buffer_span(&channel_new_nodes));
    table.failed |= channel_definitions.failed || channel_new_nodes.failed;
    struct cursor records = cursor_over(buffer_span(&channel_definitions));
    for (struct record record; record_read(&records, &record);)
        definition_table_take(&table, record);
    buffer_recycle(&channel_definitions);
    buffer_recycle(&channel_new_nodes);
}

static void enqueue(struct client *client, struct buffer *chunk)
{
    struct channel *channel = &channels[client->index];
    /* Its recording ends here, rather than going on with a hole in it. */
    channel->is_overrun = queued(channel) > MAX_QUEUED + channel->largest_chunk;
    if (channel->is_overrun) {
        buffer_truncate(&client->out, 0);
        client_note(client, "The recording ended early: corscope fell 16 MB behind, and the agent "
                            "could not wait for it without holding up other clients.");
    }
    chunk_begin(chunk);
    splitter_pass(&channel->splitter, buffer_span(&client->out), chunk);
    bool is_to_file = channel->files.folder.path;
    if (chunk->failed || client->out.failed || (!is_to_file && !chunk_seal(chunk, 0)))
        channel->is_broken = true;
    else if (is_to_file)
        channel->is_broken = part_file_add(&channel->files, &channel->file, chunk) != 0;
    else
        buffer_add_span(&channel->queue, buffer_span(chunk));
    if (chunk->size > channel->largest_chunk)
        channel->largest_chunk = chunk->size;
    channel->is_broken |= channel->queue.failed;
}

void channel_send(void)
{
    struct buffer chunk = {0};
    take_definitions();
    FOR_EACH_CLIENT (client, writing) {
        struct channel *channel = &channels[client->index];
        if (!channel->is_broken && !channel->is_overrun && (client->out.size || client->out.failed))
            enqueue(client, &chunk);
        buffer_recycle(&client->out);
    }
    buffer_free(&chunk);
    bool is_alone = writing && !(writing & (writing - 1));
    while ((send_queued() & writing) && is_alone && await_readers(writing, true))
        continue;
}

bool channel_await_room(struct client *client, size_t short_size, uint64_t patience)
{
    const struct channel *channel = &channels[client->index];
    while (queued(channel) > short_size && channel->stalled_for < patience) {
        await_readers(client_bit(client), false);
        send_queued();
    }
    return queued(channel) <= short_size;
}

bool channel_is_wanted(const struct client *client)
{
    const struct channel *channel = &channels[client->index];
    return !channel->is_broken && !channel->is_overrun &&
           (channel->files.folder.path ||
            (local_socket_is_intact(channel->cli) && !local_socket_peer_has_closed(channel->cli)));
}

void channel_end(struct client *client)
{
    splitter_free(&channels[client->index].splitter);
    writing &= ~client_bit(client);
}

bool channel_is_closed(const struct client *client)
{
    return !(open_channels & client_bit(client));
}

void channel_await_closing(void)
{
    for (client_set behind; (behind = send_queued()) && await_readers(behind, true);)
        continue;
}

void channel_clear(void)
{
    buffer_free(&channel_definitions);
    buffer_free(&channel_new_nodes);
    definition_table_free(&table);
}

void channel_disown(void)
{
    for (size_t i = 0; i < MAX_CLIENTS; i++)
        local_socket_close(&channels[i].cli);
}
