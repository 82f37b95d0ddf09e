/*
 * Estimates from a live trace whether the runtime's buffer was ever full. The runtime then drops
 * events, but does not count them all: it forgets the losses of a thread that never got an event
 * through, and the last losses of a thread that has exited (always on .NET 11, and sometimes
 * before). A trace can therefore lack most of its events and show no gap.
 *
 * The runtime gives each writing thread a piece of the buffer, and frees the piece once it has sent
 * its events (ep-buffer-manager.c). We simulate that, using the time at which each event was
 * written and the time at which it reached us. The estimate errs towards a full buffer.
 */
#ifndef CORSCOPE_CLI_EVENTPIPE_BUFFER_ESTIMATE_H
#define CORSCOPE_CLI_EVENTPIPE_BUFFER_ESTIMATE_H

#include "cli/eventpipe/event.h"

/* The caller sets the capacity, and zeros the rest. */
struct buffer_estimate {
    uint64_t capacity; /* bytes */
    bool was_full;
    struct buffer_piece *pieces;
};

/* Call it with events in stream order. `arrival` is when we received one, on the trace's clock. */
void buffer_estimate_add(struct buffer_estimate *estimate, const struct trace_event *event,
                         uint64_t arrival);

void buffer_estimate_free(struct buffer_estimate *estimate);

#endif
