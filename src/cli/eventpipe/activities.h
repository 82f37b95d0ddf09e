/* Pairs each Start event with its Stop. */
#ifndef CORSCOPE_CLI_EVENTPIPE_ACTIVITIES_H
#define CORSCOPE_CLI_EVENTPIPE_ACTIVITIES_H

#include "cli/eventpipe/event.h"
#include "shared/base/idmap.h"

enum pairing {
    PAIRED_SURELY,
    PAIRED_BY_THREAD, /* they had no id of their own, so async code may have mixed them up */
    PAIRED_BY_GUESS,  /* several were open that the Stop could be of, so only sums are right */
};

/* Either event is NULL if it was not seen. */
struct activity {
    const struct trace_event *start;
    const struct trace_event *stop;
    enum pairing pairing;
};

/* The caller sets the first two, and zeros the rest. */
struct activities {
    void (*take)(void *context, struct activity activity);
    void *context;

    struct idmap latest; /* by key, the latest that is open */
    struct open_activity *oldest;
    struct open_activity *newest;
    size_t count;
    size_t waiting_stops;
    struct idmap kinds;
    uint64_t last_loss;
};

/* Give it every event, in order of time. Some pairs are given out only later. */
void activities_take(struct activities *activities, const struct trace_event *event);

/* Gives out those that never stopped, and frees all. */
void activities_finish(struct activities *activities);

#endif
