#include "cli/eventpipe/trace_merger.h"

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
    const struct trace_merger_stream *stream = context;
    struct trace_event held = *event;
    held.pid = stream->pid ? stream->pid : event->pid;
    sorter_add(&stream->merger->sorter, &held);
}

struct trace_merger_stream *trace_merger_open(struct trace_merger *merger, uint32_t pid)
{
    struct trace_merger_stream *stream = xcalloc(1, sizeof(*stream));
    *stream = (struct trace_merger_stream){
        .merger = merger,
        .trace = {.interned = &merger->interned, .take = hold, .context = stream},
        .pid = pid,
        .last_arrival = now_ns(),
    };
    arrput(merger->streams, stream);
    return stream;
}

static void release(struct trace_merger *merger)
{
    uint64_t until = UINT64_MAX;
    for (size_t i = 0; merger->sorter.bytes < MAX_HELD_BYTES && i < arrlenu(merger->streams); i++) {
        const struct trace_merger_stream *stream = merger->streams[i];
        if (!stream->is_closed && stream->trace.state == NETTRACE_OPEN &&
            stream->trace.sorted_until < until)
            until = stream->trace.sorted_until;
    }
    sorter_release(&merger->sorter, until, merger->take, merger->context);
}

void trace_merger_add(struct trace_merger_stream *stream, struct span bytes)
{
    nettrace_feed(&stream->trace, bytes);
    release(stream->merger);
    stream->last_arrival = now_ns();
}

void trace_merger_close(struct trace_merger_stream *stream)
{
    stream->is_closed = true;
    nettrace_free(&stream->trace);
    release(stream->merger);
}

void trace_merger_notice_silence(struct trace_merger *merger)
{
    uint64_t settled = now_ns() - SILENCE_NS;
    for (size_t i = 0; i < arrlenu(merger->streams); i++) {
        struct nettrace *trace = &merger->streams[i]->trace;
        /* The process may have its own clock, which can be ahead of ours. */
        if (merger->streams[i]->last_arrival < settled && !trace->unread.size)
            trace->sorted_until = trace->latest_time > settled ? trace->latest_time : settled;
    }
    release(merger);
}

const struct nettrace_header *trace_merger_clock(const struct trace_merger *merger)
{
    size_t i = 0;
    while (i + 1 < arrlenu(merger->streams) && !merger->streams[i]->trace.header.format.version)
        i++;
    return &merger->streams[i]->trace.header;
}

uint64_t trace_merger_lost(const struct trace_merger *merger)
{
    uint64_t lost = 0;
    for (size_t i = 0; i < arrlenu(merger->streams); i++)
        lost += merger->streams[i]->trace.lost;
    return lost;
}

void trace_merger_free(struct trace_merger *merger)
{
    for (size_t i = 0; i < arrlenu(merger->streams); i++) {
        nettrace_free(&merger->streams[i]->trace);
        free(merger->streams[i]);
    }
    arrfree(merger->streams);
    sorter_free(&merger->sorter);
    intern_table_free(&merger->interned);
}
