/* A collector is one file and one row of the table in collectors.c. */
#ifndef CORSCOPE_AGENT_COLLECTORS_COLLECTOR_H
#define CORSCOPE_AGENT_COLLECTORS_COLLECTOR_H

#include "base/cursor.h"

#define COLLECTOR_DONE UINT64_C(0)

struct event_mask {
    uint32_t low;
    uint32_t high;
};

/* `poll` and `finish` are optional. */
struct collector {
    const char *setting;      /* the name that turns it on in the agent's settings */
    struct event_mask events; /* what it needs from the runtime beyond code and threads */

    /* Returns NULL, or why it cannot run, for the user to read. */
    const char *(*start)(struct span value);

    /* Returns when it next wants this call, or COLLECTOR_DONE to end the session. */
    uint64_t (*poll)(void);

    /* Settles what is still open, before the last flush. */
    void (*finish)(void);

    /* Writes what it holds. */
    void (*flush)(void);

    /* Frees its memory. It is called after a failed start too. */
    void (*release)(void);
};

extern const struct collector cpu_collector, wall_collector, snapshot_collector,
    heap_summary_collector;

/* These apply to every collector that the settings turn on and that starts. */
struct event_mask collectors_events(const char *settings);
void collectors_start(const char *settings);
uint64_t collectors_poll(void);
void collectors_stop(void);

/* False if a stack captured before the call may still be waiting. */
bool collectors_flush(void);

/* False if a signal handler is still at work, so that nothing it uses may be freed. */
bool collectors_release(void);

#endif
