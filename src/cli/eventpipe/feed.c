#include "cli/eventpipe/feed.h"

#include "cli/support/memory.h"
#include "shared/base/clock.h"

#define SILENCE_NS (300 * NS_PER_MS)

/*
 * Past this size we release events even if they may be out of order. The runtime's ordering marks
 * normally keep us far below it.
 */
enum { MAX_HELD_BYTES = 512 << 20 };

static void hold(void *context, const struct trace_event *event)
{
    const struct feed_stream *stream = context;
    struct trace_event held = *event;
    held.pid = stream->pid ? stream->pid : event->pid;
    sorter_add(&stream->feed->sorter, &held);
}

struct feed_stream *feed_open(struct feed *feed, uint32_t pid)
{
    struct feed_stream *stream = xcalloc(1, sizeof(*stream));
    *stream = (struct feed_stream){
        .feed = feed,
        .trace = {.catalogue = &feed->catalogue, .take = hold, .context = stream},
        .pid = pid,
        .last_arrival = now_ns(),
    };
    arrput(feed->streams, stream);
    return stream;
}

static void release(struct feed *feed)
{
    uint64_t until = UINT64_MAX;
    for (size_t i = 0; feed->sorter.bytes < MAX_HELD_BYTES && i < arrlenu(feed->streams); i++) {
        const struct feed_stream *stream = feed->streams[i];
        if (!stream->is_closed && stream->trace.state == NETTRACE_OPEN &&
            stream->trace.sorted_until < until)
            until = stream->trace.sorted_until;
    }
    sorter_release(&feed->sorter, until, feed->take, feed->context);
}

void feed_add(struct feed_stream *stream, struct span bytes)
{
    nettrace_feed(&stream->trace, bytes);
    release(stream->feed);
    stream->last_arrival = now_ns();
}

void feed_close(struct feed_stream *stream)
{
    stream->is_closed = true;
    nettrace_free(&stream->trace);
    release(stream->feed);
}

void feed_notice_silence(struct feed *feed)
{
    uint64_t settled = now_ns() - SILENCE_NS;
    for (size_t i = 0; i < arrlenu(feed->streams); i++) {
        struct nettrace *trace = &feed->streams[i]->trace;
        /* The process may have its own clock, which can be ahead of ours. */
        if (feed->streams[i]->last_arrival < settled && !trace->unread.size)
            trace->sorted_until = trace->latest_time > settled ? trace->latest_time : settled;
    }
    release(feed);
}

const struct nettrace_header *feed_clock(const struct feed *feed)
{
    size_t i = 0;
    while (i + 1 < arrlenu(feed->streams) && !feed->streams[i]->trace.header.format.version)
        i++;
    return &feed->streams[i]->trace.header;
}

uint64_t feed_lost(const struct feed *feed)
{
    uint64_t lost = 0;
    for (size_t i = 0; i < arrlenu(feed->streams); i++)
        lost += feed->streams[i]->trace.lost;
    return lost;
}

void feed_free(struct feed *feed)
{
    for (size_t i = 0; i < arrlenu(feed->streams); i++) {
        nettrace_free(&feed->streams[i]->trace);
        free(feed->streams[i]);
    }
    arrfree(feed->streams);
    sorter_free(&feed->sorter);
    catalogue_free(&feed->catalogue);
}
