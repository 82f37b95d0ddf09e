/* Takes the bytes of any number of traces, live or saved, and yields events in time order. */
#ifndef CORSCOPE_CLI_EVENTPIPE_FEED_H
#define CORSCOPE_CLI_EVENTPIPE_FEED_H

#include "cli/eventpipe/nettrace.h"
#include "cli/eventpipe/sorter.h"

struct feed_stream {
    struct feed *feed;
    struct nettrace trace;
    uint32_t pid; /* the pid as the user knows it, or zero to use the trace's */
    bool is_closed;
    uint64_t last_arrival;
};

/*
 * The caller sets the first two fields, and zeros the rest. Streams point to it, so it must not
 * move.
 */
struct feed {
    void (*take)(void *context, const struct trace_event *event);
    void *context;

    struct feed_stream **streams;
    struct catalogue catalogue;
    struct sorter sorter;
};

struct feed_stream *feed_open(struct feed *feed, uint32_t pid);
void feed_add(struct feed_stream *stream, struct span bytes);

/* The caller may still read the stream's counts and state afterwards. */
void feed_close(struct feed_stream *stream);

/*
 * For live streams: call it after adding all bytes that have arrived. The runtime sends ten times a
 * second, so a stream that has been silent for longer has no old events left, and need not delay
 * the others.
 */
void feed_notice_silence(struct feed *feed);

/* Returns the header of the first stream that has one. One has, once any event has arrived. */
const struct nettrace_header *feed_clock(const struct feed *feed);

uint64_t feed_lost(const struct feed *feed);
void feed_free(struct feed *feed);

#endif
