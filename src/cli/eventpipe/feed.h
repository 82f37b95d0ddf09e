/* From the bytes of any number of traces, live or saved, to their events in order of time. */
#ifndef CORSCOPE_CLI_EVENTPIPE_FEED_H
#define CORSCOPE_CLI_EVENTPIPE_FEED_H

#include "cli/eventpipe/nettrace.h"
#include "cli/eventpipe/sorter.h"

struct feed_stream {
    struct feed *feed;
    struct nettrace trace;
    uint32_t pid; /* as the user knows it, or zero to take the trace's word */
    bool is_closed;
    uint64_t last_arrival;
};

/* The caller sets the first two, and zeros the rest. It must not move. */
struct feed {
    void (*take)(void *context, const struct trace_event *event);
    void *context;

    struct feed_stream **streams;
    struct catalogue catalogue;
    struct sorter sorter;
};

struct feed_stream *feed_open(struct feed *feed, uint32_t pid);
void feed_add(struct feed_stream *stream, struct span bytes);

/* Its figures can still be read afterwards. */
void feed_close(struct feed_stream *stream);

/*
 * For live streams, when all that has arrived has been added. The runtime sends ten times a second,
 * so one that has been silent for longer has nothing early left to send.
 */
void feed_notice_silence(struct feed *feed);

/* The header of a stream that has one, which there is once any event has come. */
const struct nettrace_header *feed_clock(const struct feed *feed);

uint64_t feed_lost(const struct feed *feed);
void feed_free(struct feed *feed);

#endif
