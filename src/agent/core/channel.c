#include "agent/core/channel.h"

#include "shared/base/clock.h"
#include "shared/base/idmap.h"
#include "shared/format/agent_protocol.h"
#include "shared/rotation/part_file.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>

enum {
    /* Counted in polls, not by the clock, which runs on while Ctrl+Z has stopped us both. */
    POLL_MS = 100,
    MAX_STALLED_POLLS = 300,
    MAX_IDLE_CAPACITY = 1 << 20,
};

struct buffer channel_out;

static struct own_socket cli;
static bool broken;
static struct series own_series;
static struct part_file own_file;
static struct definition_table definitions;
static struct splitter splitter;
static struct buffer split;

void channel_adopt(struct own_socket connected)
{
    cli = connected;
    broken = false;
    chunk_begin(&channel_out);
}

bool channel_connect(struct span socket_name)
{
    struct sockaddr_un address;
    socklen_t address_size = abstract_address(socket_name, &address);
    struct own_socket own =
        own_socket_of(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    /* Anyone can take over an abstract name once its first owner has gone. */
    if (connect(own.fd, (struct sockaddr *)&address, address_size) != 0 ||
        !own_socket_peer_is_trusted(own)) {
        own_socket_close(&own);
        return false;
    }
    channel_adopt(own);
    return true;
}

bool channel_write_to(const char *folder, struct retention keep)
{
    /* The application may change its working folder, and its environment. */
    char *path = folder_make(folder) == 0 ? realpath(folder, NULL) : NULL;
    own_series = (struct series){.folder = {path, "", keep}, .is_bare = true};
    if (path)
        channel_adopt((struct own_socket){0});
    return path;
}

struct definition_table *channel_split(void)
{
    splitter_init(&splitter, &definitions,
                  hash_u64(hash_u64(clock_ns(CLOCK_REALTIME)) + now_ns() + (uint64_t)getpid()) | 1);
    return &definitions;
}

void channel_disown(void)
{
    own_socket_close(&cli);
}

void channel_close(void)
{
    channel_disown();
    buffer_free(&channel_out);
    buffer_free(&split);
    if (splitter.key)
        splitter_free(&splitter);
    definition_table_free(&definitions);
    part_file_finish(&own_series, &own_file);
    free((char *)own_series.folder.path);
    own_series = (struct series){0};
}

static bool send_all(struct span bytes)
{
    for (int stalled = 0; bytes.size > 0;) {
        if (stalled == MAX_STALLED_POLLS || !own_socket_is_intact(cli))
            return false;
        ssize_t sent = send(cli.fd, bytes.data, bytes.size, MSG_NOSIGNAL);
        if (sent > 0) {
            bytes = span_from(bytes, (size_t)sent);
            stalled = 0;
        } else if (errno == EAGAIN || errno == EINTR) {
            poll(&(struct pollfd){.fd = cli.fd, .events = POLLOUT}, 1, POLL_MS);
            stalled++;
        } else {
            return false;
        }
    }
    return true;
}

static bool deliver(struct buffer *chunk)
{
    if (own_series.folder.path)
        return !chunk->failed && part_file_add(&own_series, &own_file, chunk) == 0;
    return chunk_seal(chunk, 0) && send_all(buffer_span(chunk));
}

void channel_send(void)
{
    if (chunk_is_empty(&channel_out) && !channel_out.failed)
        return;
    if (splitter.key && !broken) {
        chunk_begin(&split);
        split.failed |= channel_out.failed;
        splitter_pass(&splitter, span_from(buffer_span(&channel_out), CHUNK_HEADER_SIZE), &split);
    }
    broken = broken || !deliver(splitter.key ? &split : &channel_out);
    if (channel_out.capacity > MAX_IDLE_CAPACITY)
        buffer_free(&channel_out);
    if (split.capacity > MAX_IDLE_CAPACITY)
        buffer_free(&split);
    chunk_begin(&channel_out);
}

bool channel_is_wanted(void)
{
    struct pollfd hung_up = {.fd = cli.fd, .events = POLLRDHUP};
    return !broken &&
           (own_series.folder.path || (own_socket_is_intact(cli) && poll(&hung_up, 1, 0) <= 0));
}

void channel_note(const char *text)
{
    size_t record = record_begin(&channel_out, RECORD_NOTE);
    buffer_add_block(&channel_out, span_of_string(text));
    record_end(&channel_out, record);
}

void channel_write_notes(struct buffer *notes)
{
    for (struct cursor c = cursor_over(buffer_span(notes)); cursor_more(&c);) {
        struct span note = cursor_string(&c);
        if (note.data)
            channel_note((const char *)note.data);
    }
    buffer_truncate(notes, 0);
}

void channel_write_batch(enum record_kind kind, struct buffer *batch)
{
    if (batch->size)
        record_write(&channel_out, kind, buffer_span(batch));
    channel_out.failed |= batch->failed;
    if (batch->capacity > MAX_IDLE_CAPACITY)
        buffer_free(batch);
    buffer_truncate(batch, 0);
}
