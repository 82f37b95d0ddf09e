/* A collector is one file and one row of the table in collectors.c. */
#ifndef CORSCOPE_AGENT_COLLECTORS_COLLECTOR_H
#define CORSCOPE_AGENT_COLLECTORS_COLLECTOR_H

#include "agent/events/event_pipe.h"
#include "shared/rotation/definition_table.h"

#define COLLECTOR_DONE UINT64_C(0)

struct event_mask {
    uint32_t low;
    uint32_t high;
    uint64_t keywords; /* of the runtime's events */
    bool verbose;      /* their level. There, KEYWORD_GC names a type for every 100 KB allocated. */
};

static inline void event_mask_add(struct event_mask *mask, struct event_mask more)
{
    mask->low |= more.low;
    mask->high |= more.high;
    mask->keywords |= more.keywords;
    mask->verbose |= more.verbose;
}

/* Only `start` is required. */
struct collector {
    const char *setting;      /* the name that turns it on in the agent's settings */
    bool uses_events;         /* of agent/events/events.h */
    struct event_mask events; /* what it needs from the runtime beyond code and threads */
    struct event_mask (*events_for)(struct span value); /* and what depends on its setting */

    /* Returns NULL, or why it cannot run, for the user to read. */
    const char *(*start)(struct span value);

    /* Gets every one of the runtime's events, on the thread that raises it. */
    void (*take_event)(struct runtime_event event);

    /* Returns when it next wants this call, or COLLECTOR_DONE to end the session. */
    uint64_t (*poll)(void);

    /* Undoes what it did to the application, also after a failed start. */
    void (*stop)(void);

    /* Settles what is still open, before the last flush. */
    void (*finish)(void);

    /* Writes what it holds. */
    void (*flush)(void);

    /* Frees its memory, once no callback is running. It is called after a failed start too. */
    void (*release)(void);

    /* The rest is for a recording that is cut into parts. This comes before a part's last flush. */
    void (*end_part)(void);

    /* Whether what it has flushed is half of something, so that the cut had better wait. */
    bool (*is_midway)(void);

    /* Writes again what the new part cannot do without. */
    void (*begin_part)(uint64_t time);

    /* Names each of the recording's ids that it keeps for later. */
    void (*hold)(struct definition_table *definitions);
};

extern const struct collector cpu_collector, wall_collector, thread_dump_collector,
    heap_summary_collector, exceptions_collector, gc_collector, jit_collector, locks_collector,
    callbacks_collector, calls_collector, watch_collector, alloc_collector, live_collector,
    heap_collector;

/* These apply to every collector that the settings turn on and that starts. */
struct event_mask collectors_events(const char *settings);
void collectors_start(const char *settings);
uint64_t collectors_poll(void);
void collectors_stop(void);
void collectors_end_part(void);
bool collectors_are_midway(void);
void collectors_begin_part(uint64_t time);
void collectors_hold(struct definition_table *definitions);

/* From the callback, inside the session. */
void collectors_take_event(struct runtime_event event);

/* False if a stack captured before the call may still be waiting. */
bool collectors_flush(void);

/* False if a signal handler is still at work, so that nothing it uses may be freed. */
bool collectors_release(void);

#endif
