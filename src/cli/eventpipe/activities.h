/* Pairs each Start event with its Stop event. Such a pair is an activity. */
#ifndef CORSCOPE_CLI_EVENTPIPE_ACTIVITIES_H
#define CORSCOPE_CLI_EVENTPIPE_ACTIVITIES_H

#include "cli/eventpipe/event.h"
#include "shared/base/idmap.h"

enum pairing {
    PAIRED_SURELY,
    PAIRED_BY_THREAD, /* the events had no activity id, so async code may have mixed them up */
    PAIRED_BY_GUESS,  /* the Stop could belong to several open Starts, so only totals are right */
};

/* Either event is NULL if the trace lacks it. */
struct activity {
    const struct trace_event *start;
    const struct trace_event *stop;
    enum pairing pairing;
};

/* The caller sets the first two fields, and zeros the rest. */
struct activities {
    void (*take)(void *context, struct activity activity);
    void *context;

    struct idmap latest; /* from a key to the latest open activity that has it */
    struct open_activity *oldest;
    struct open_activity *newest;
    size_t count;
    size_t waiting_stops;
    struct idmap kinds;
    uint64_t last_loss;
};

/* Call it with every event, in time order. It may report some pairs only in a later call. */
void activities_take(struct activities *activities, const struct trace_event *event);

/* Reports the activities that never stopped, and frees everything. */
void activities_finish(struct activities *activities);

#endif
