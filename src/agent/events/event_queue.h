/*
 * Passes events from callbacks to the agent's thread, in order and without ever waiting. Each entry
 * includes the function that will write it to the recording.
 */
#ifndef CORSCOPE_AGENT_EVENTS_EVENT_QUEUE_H
#define CORSCOPE_AGENT_EVENTS_EVENT_QUEUE_H

#include "agent/events/ring.h"

enum { EVENT_QUEUE_SIZE = 16 << 20 };

typedef void event_queue_reader(const void *content);

struct event_queue_entry {
    event_queue_reader *read;
    uint64_t content[];
};

extern struct ring event_queue;

/* Counts the events that we dropped because the event queue was full. */
extern _Atomic uint64_t event_queue_lost;

/*
 * Returns NULL if less than `keep_free` would remain, so that details leave room for exact counts.
 */
void *event_queue_reserve(event_queue_reader *read, size_t size, size_t keep_free);
void event_queue_commit(void *content);

/* Copies the content in, or counts it as lost. */
void event_queue_put(event_queue_reader *read, const void *content, size_t size);

#endif
