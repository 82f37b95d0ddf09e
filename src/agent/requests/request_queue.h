/* What the application's threads tell the agent's thread about requests. Writing never waits. */
#ifndef CORSCOPE_AGENT_REQUESTS_REQUEST_QUEUE_H
#define CORSCOPE_AGENT_REQUESTS_REQUEST_QUEUE_H

#include "agent/core/clr.h"
#include "shared/format/records.h"

#include <stdatomic.h>

/* Whether probes and callbacks may use this folder's tables. They test it with IN_SESSION_IF. */
extern atomic_bool requests_are_on;

/* Each entry starts with one of these. */
enum request_event { EVENT_ENDED, EVENT_CALLED, EVENT_ALLOCATED, EVENT_LINKED };

struct request_ended {
    uint8_t event;
    uint8_t flags; /* bits of enum request_flag */
    uint16_t status;
    uint32_t route;
    uint64_t key;
    uint64_t start;
    uint64_t end;
    uint64_t paused_before; /* these two are readings of gc_pauses_until() */
    uint64_t paused_after;
};

/* Follows a request_ended, if that has this flag. */
enum { ENDED_HAS_IDS = 0x80 };
struct request_ended_with_ids {
    struct request_ended ended;
    struct trace_ids ids;
};

struct request_called {
    uint8_t event;
    uint16_t call; /* as in outgoing_calls.h */
    uint32_t route;
    uint64_t key; /* zero if it was for no open request */
    uint64_t time;
    uint64_t stack; /* a key from own_stack.h, for a few of the calls */
};

struct request_allocated {
    uint8_t event;
    uint32_t route;
    uint64_t bytes;
};

/* See task_links.h. */
struct task_linked {
    uint8_t event;
    uint16_t call;
    ObjectHandleID task;
};

/* Returns false, and counts the entry as lost, if the queue is full. */
bool request_queue_put(const void *entry, size_t size);

/* The rest is for the agent's thread. */
bool request_queue_start(void);
void request_queue_stop(void);
void request_queue_drain(void (*visit)(const void *entry));

#endif
