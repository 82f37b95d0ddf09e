/* Puts events in order of time. They come as runs that are each in order, so it merges those. */
#ifndef CORSCOPE_CLI_EVENTPIPE_SORTER_H
#define CORSCOPE_CLI_EVENTPIPE_SORTER_H

#include "cli/eventpipe/event.h"

/* All zeros is an empty one. */
struct sorter {
    struct run **heap; /* the run with the earliest event is first */
    struct run *open;  /* the one that is being added to, if it still has events */
    uint64_t runs_made;
    size_t bytes;
};

/* Copies the event and its payload. */
void sorter_add(struct sorter *sorter, const struct trace_event *event);

/* Gives out the events up to and including a time. Those of equal time keep their order. */
void sorter_release(struct sorter *sorter, uint64_t until,
                    void (*take)(void *context, const struct trace_event *event), void *context);

void sorter_free(struct sorter *sorter);

#endif
