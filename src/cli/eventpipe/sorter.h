/* Sorts events by time. They arrive in runs that are each already sorted, so it merges the runs. */
#ifndef CORSCOPE_CLI_EVENTPIPE_SORTER_H
#define CORSCOPE_CLI_EVENTPIPE_SORTER_H

#include "cli/eventpipe/event.h"

/* All zeros is an empty one. */
struct sorter {
    struct run **heap; /* the run with the earliest event is first */
    struct run *open;  /* the run that we are appending to, or NULL */
    uint64_t runs_made;
    size_t bytes;
};

/* Copies the event and its payload. */
void sorter_add(struct sorter *sorter, const struct trace_event *event);

/* Delivers the events up to and including `until`. Events with equal times keep their order. */
void sorter_release(struct sorter *sorter, uint64_t until,
                    void (*take)(void *context, const struct trace_event *event), void *context);

void sorter_free(struct sorter *sorter);

#endif
