/* What a collector is, to the rest of the agent. docs/adding-a-collector.md has an example. */
#ifndef CORSCOPE_AGENT_COLLECTORS_COLLECTOR_H
#define CORSCOPE_AGENT_COLLECTORS_COLLECTOR_H

#include "agent/core/client.h"
#include "agent/events/event_aggregate.h"
#include "agent/events/event_pipe.h"
#include "shared/format/collector_descriptor.h"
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

/*
 * Several clients may run one collector at once. It does its work in the application once for all
 * of them. Each function that takes a client is called for each of those, on the agent's thread.
 * Every field is optional. Its name and its view are in shared/format/collector_table.h.
 */
struct collector {
    bool uses_events;   /* of agent/events/events.h. Having kinds of aggregate implies it. */
    bool measures_time; /* so that a busy machine stretches its figures */

    /*
     * The kinds of aggregate that its clients get, besides that of its generic view. A filter may
     * then keep some from a client.
     */
    aggregate_kinds aggregates;
    aggregate_filter *filter;

    struct event_mask events; /* what it needs from the runtime beyond code and threads */
    struct event_mask (*events_for)(const struct client *client, struct span value);

    /*
     * Called once, as the agent loads. It saves the table, and puts functions of its own in it,
     * each of which ends by calling the saved one. They are called with or without a session.
     */
    void (*add_callbacks)(ICorProfilerCallbackVtbl *vtbl);

    /* Gets every one of the runtime's events once, on the thread that raises it. */
    void (*take_event)(struct runtime_event event);

    /* `value` is that of its setting. Returns NULL, or why it cannot run, for the user to read. */
    const char *(*start)(struct client *client, struct span value);

    /* Returns when it next wants this call, or COLLECTOR_DONE to end the client's recording. */
    uint64_t (*poll)(struct client *client);

    /* Whether the recording has to go on for now, although another collector is done. */
    bool (*is_unfinished)(const struct client *client);

    /* Writes what it holds. */
    void (*flush)(struct client *client);

    /* Counts what is still open, such as a long wait. A part ends, or another client joins. */
    void (*checkpoint)(struct client *client);

    /* Settles what is still open, before the client's last flush. */
    void (*finish)(struct client *client);

    /* Undoes what it did to the application for this client, also after a failed start. */
    void (*stop)(struct client *client);

    /*
     * Frees the client's memory, also after a failed start. Every callback that was under way at
     * `stop` has ended by now, but others may be running for other clients.
     */
    void (*release)(struct client *client);

    /* Names each of the agent's ids that it keeps for later, so that their definitions stay. */
    void (*hold)(struct client *client, struct definition_table *definitions);

    /* The rest is for a recording that is cut into parts. This comes before a part's last flush. */
    void (*end_part)(struct client *client);

    /* Whether what it has flushed is half of something, so that the cut had better wait. */
    bool (*is_midway)(void);

    /* Writes again what the new part cannot do without. */
    void (*begin_part)(struct client *client, uint64_t time);
};

#endif
