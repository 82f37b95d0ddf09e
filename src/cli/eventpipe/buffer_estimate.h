/*
 * Estimates, from a live trace, whether the runtime's buffer was ever full. The runtime drops
 * events when it is, but does not count them all: it forgets those of a thread that never got an
 * event through, and the last ones of a thread that has exited (on .NET 11 always, and before it at
 * times). A trace can therefore lack most of its events and show no gap.
 *
 * The runtime gives each thread that writes a piece of the buffer, and frees it once it has sent
 * the piece's events (ep-buffer-manager.c). We replay that from the time at which each event was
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

/* Events come in the order of the stream. `arrival` is on the trace's clock. */
void buffer_estimate_add(struct buffer_estimate *estimate, const struct trace_event *event,
                         uint64_t arrival);

void buffer_estimate_free(struct buffer_estimate *estimate);

#endif
