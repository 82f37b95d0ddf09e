/* Takes the bytes of any number of traces, live or saved, and yields events in time order. */
#ifndef CORSCOPE_CLI_EVENTPIPE_TRACE_MERGER_H
#define CORSCOPE_CLI_EVENTPIPE_TRACE_MERGER_H

#include "cli/eventpipe/nettrace.h"
#include "cli/eventpipe/sorter.h"

struct trace_merger_stream {
    struct trace_merger *merger;
    struct nettrace trace;
    uint32_t pid; /* the pid as the user knows it, or zero to use the trace's */
    bool is_closed;
    uint64_t last_arrival;
};

/*
 * The caller sets the first two fields, and zeros the rest. Streams point to it, so it must not
 * move.
 */
struct trace_merger {
    void (*take)(void *context, const struct trace_event *event);
    void *context;

    struct trace_merger_stream **streams;
    struct intern_table interned;
    struct sorter sorter;
};

struct trace_merger_stream *trace_merger_open(struct trace_merger *merger, uint32_t pid);
void trace_merger_add(struct trace_merger_stream *stream, struct span bytes);

/* The caller may still read the stream's counts and state afterwards. */
void trace_merger_close(struct trace_merger_stream *stream);

/*
 * For live streams: call it after adding all bytes that have arrived. The runtime sends ten times a
 * second, so a stream that has been silent for longer has no old events left, and need not delay
 * the others.
 */
void trace_merger_notice_silence(struct trace_merger *merger);

/* Returns the header of the first stream that has one. One has, once any event has arrived. */
const struct nettrace_header *trace_merger_clock(const struct trace_merger *merger);

uint64_t trace_merger_lost(const struct trace_merger *merger);
void trace_merger_free(struct trace_merger *merger);

#endif
