#include "cli/target/trace_relay.h"

#include "cli/eventpipe/blocks.h"
#include "cli/eventpipe/buffer_estimate.h"
#include "cli/support/memory.h"
#include "cli/target/trace_names.h"
#include "shared/base/clock.h"

#include <errno.h>
#include <sys/socket.h>

/*
 * We cannot drop blocks of stacks or metadata, as later events refer to them. So the queue may
 * exceed the plan's buffer size by this much.
 */
enum { MAX_EXTRA_MB = 128 };

struct relayed_stream {
    struct relay *relay;
    pid_t pid;
    uint32_t number;
    char *version; /* we add it as an event after the header; may be NULL */
    bool has_begun;
    bool has_gaps;
    bool has_reported_full;
    uint64_t arrival;      /* when the current bytes arrived, on our clock */
    uint64_t clock_offset; /* from ours to the trace's; it may wrap around */
    struct buffer_estimate buffer;
    struct intern_table interned;
    struct nettrace trace;
    struct nettrace_rewriter rewriter;
    struct trace_names names;
};

void relay_add(struct relay *relay, enum relay_kind kind, uint32_t number, struct span content)
{
    struct relay_header header = {kind, number, (uint32_t)content.size};
    buffer_add(&relay->queue, &header, sizeof(header));
    buffer_add_span(&relay->queue, content);
}

void relay_notice(struct relay *relay, char *text)
{
    relay_add(relay, RELAY_NOTICE, 0, span_of_string(text));
    free(text);
}

bool relay_send(struct relay *relay)
{
    size_t left = relay->queue.size - relay->sent;
    ssize_t count = left ? send(relay->socket, relay->queue.data + relay->sent, left,
                                MSG_DONTWAIT | MSG_NOSIGNAL)
                         : 0;
    relay->sent += count >= 0 ? (size_t)count : errno == EAGAIN ? 0 : left;
    if (relay->sent > relay->queue.size / 2) {
        buffer_drop_front(&relay->queue, relay->sent);
        relay->sent = 0;
    }
    return relay->queue.size;
}

static bool is_fuller_than(const struct relay *relay, size_t extra_mb)
{
    return (relay->queue.size - relay->sent) >> 20 >= relay->plan->buffer_mb + extra_mb;
}

/*
 * Sets the time for the events that we add, such that no event still to come is earlier. The
 * runtime's ticks are nanoseconds.
 */
static void set_time(struct relayed_stream *stream)
{
    const struct nettrace *trace = &stream->trace;
    uint64_t time = trace->state == NETTRACE_FINISHED ? trace->latest_time : trace->sorted_until;
    stream->rewriter.ticks = time > trace->header.start_time ? time : trace->header.start_time;
}

static void take_event(void *context, const struct trace_event *event)
{
    struct relayed_stream *stream = context;
    buffer_estimate_add(&stream->buffer, event, stream->arrival + stream->clock_offset);
    if (stream->relay->plan->with_stacks)
        trace_names_take_event(&stream->names, event);
}

/*
 * The runtime sends the header as the trace starts. If the header's time is far from ours, the
 * process is in another time namespace and has its own clock.
 */
static void compare_clocks(struct relayed_stream *stream)
{
    uint64_t delay = stream->arrival - stream->trace.header.start_time;
    stream->clock_offset = delay < 60 * NS_PER_S ? 0 : -delay;
}

static void take_block(void *context, struct block_frame frame)
{
    struct relayed_stream *stream = context;
    if (frame.kind == BLOCK_END)
        set_time(stream);
    if (frame.kind == BLOCK_TRACE)
        compare_clocks(stream);
    if (stream->relay->plan->with_stacks)
        trace_names_take_block(&stream->names, frame);
    if (stream->buffer.was_full && !stream->has_reported_full)
        nettrace_rewriter_add_buffer_full(&stream->rewriter);
    stream->has_reported_full = stream->buffer.was_full;
    if (frame.kind == BLOCK_END && stream->has_gaps)
        nettrace_rewriter_add_last_numbers(&stream->rewriter, &stream->trace);
    if (frame.kind == BLOCK_EVENTS && is_fuller_than(stream->relay, 0))
        stream->has_gaps = true;
    else
        nettrace_rewriter_copy_block(&stream->rewriter, frame);
    if (!stream->rewriter.rows.size)
        set_time(stream);
    if (frame.kind == BLOCK_TRACE && stream->version)
        nettrace_rewriter_add_version(&stream->rewriter, stream->version);
}

struct relayed_stream *relay_open_stream(struct relay *relay, pid_t pid, const char *version)
{
    struct relayed_stream *stream = xcalloc(1, sizeof(*stream));
    stream->relay = relay;
    stream->pid = pid;
    stream->buffer.capacity = (uint64_t)relay->plan->buffer_mb << 20;
    bool needs_version = relay->plan->with_stacks || trace_plan_has_locks(relay->plan);
    stream->version = version && needs_version ? xstrdup(version) : NULL;
    stream->trace = (struct nettrace){.interned = &stream->interned,
                                      .take = take_event,
                                      .context = stream,
                                      .take_block = take_block};
    if (relay->plan->with_stacks)
        trace_names_open(&stream->names, &stream->rewriter, pid, version);
    return stream;
}

bool relay_take(struct relayed_stream *stream, struct span bytes)
{
    struct relay *relay = stream->relay;
    struct buffer *out = &stream->rewriter.out;
    stream->arrival = now_ns();
    nettrace_feed(&stream->trace, bytes);
    if (out->size && !stream->has_begun) {
        stream->has_begun = true;
        stream->number = relay->streams++;
        relay_add(relay, RELAY_BEGIN, (uint32_t)stream->pid, (struct span){0});
    }
    if (out->size)
        relay_add(relay, RELAY_BYTES, stream->number, buffer_span(out));
    buffer_truncate(out, 0);
    const char *reason = stream->trace.state > NETTRACE_FINISHED ? "it is damaged"
                         : is_fuller_than(relay, MAX_EXTRA_MB)   ? "it went unread for too long"
                                                                 : NULL;
    if (reason)
        relay_notice(relay, xformat("the trace of process %d ends here: %s. Start a new one.",
                                    stream->pid, reason));
    return !reason;
}

void relay_close_stream(struct relayed_stream *stream)
{
    struct relay *relay = stream->relay;
    if (stream->has_gaps && stream->trace.state != NETTRACE_FINISHED) {
        nettrace_rewriter_add_last_numbers(&stream->rewriter, &stream->trace);
        relay_add(relay, RELAY_BYTES, stream->number, buffer_span(&stream->rewriter.out));
    }
    if (stream->has_begun)
        relay_add(relay, RELAY_END, stream->number, (struct span){0});
    if (stream->names.has_unnamed_method)
        relay_notice(
            relay,
            xformat("some methods that process %d compiled before the trace have no names, as they "
                    "cannot be read from outside it. The agent of `corscope record` names them.",
                    stream->pid));
    if (relay->plan->with_stacks)
        trace_names_close(&stream->names);
    buffer_estimate_free(&stream->buffer);
    nettrace_free(&stream->trace);
    intern_table_free(&stream->interned);
    nettrace_rewriter_free(&stream->rewriter);
    free(stream->version);
    free(stream);
}
