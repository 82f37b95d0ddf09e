/* A collector is one file and one row of the table in collectors.c. */
#ifndef CORSCOPE_AGENT_COLLECTORS_COLLECTOR_H
#define CORSCOPE_AGENT_COLLECTORS_COLLECTOR_H

#include "base/cursor.h"

struct collector {
    const char *setting; /* the name that turns it on in the agent's settings */

    /* Returns NULL, or why it cannot run, for the user to read. */
    const char *(*start)(struct span value);

    /* Stops producing. What it holds is still flushed afterwards. */
    void (*stop)(void);

    /* Writes what it holds. False if a stack captured before the call may still be waiting. */
    bool (*flush)(void);

    /* Frees its memory. False if a handler is still at work, so that nothing shared may be. */
    bool (*release)(void);
};

extern const struct collector cpu_collector;

/* These apply to every collector that the settings turn on and that starts. */
void collectors_start(const char *settings);
void collectors_stop(void);
bool collectors_flush(void);
bool collectors_release(void);

#endif
