/* Pairs each Start event with its Stop. */
#ifndef CORSCOPE_EVENTPIPE_ACTIVITIES_H
#define CORSCOPE_EVENTPIPE_ACTIVITIES_H

#include "base/idmap.h"
#include "eventpipe/event.h"

/* Either event is NULL if it was not seen. */
struct activity {
    const struct trace_event *start;
    const struct trace_event *stop;
    bool is_by_thread; /* they had no id of their own, so async code may have mixed them up */
};

/* The caller sets the first two, and zeros the rest. */
struct activities {
    void (*take)(void *context, struct activity activity);
    void *context;

    struct idmap latest; /* by key, the latest that is open */
    struct open_activity *oldest;
    struct open_activity *newest;
    size_t count;
    uint64_t last_loss;
};

/* Give it every event, in order of time. */
void activities_take(struct activities *activities, const struct trace_event *event);

/* Gives out those that never stopped, and frees all. */
void activities_finish(struct activities *activities);

#endif
