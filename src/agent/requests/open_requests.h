/*
 * The table of the requests that are under way. The application's threads add and remove them
 * without waiting, and the agent's thread reads the table as it changes.
 */
#ifndef CORSCOPE_AGENT_REQUESTS_OPEN_REQUESTS_H
#define CORSCOPE_AGENT_REQUESTS_OPEN_REQUESTS_H

#include "agent/async/heap_reader.h"

#include <stdatomic.h>

enum { MAX_OPEN_REQUESTS = 32768 };

enum open_flag {
    OPEN_IS_ACTIVITY = 1,
    OPEN_IS_PROBED = 2,     /* a probe will give it its root, unless it never awaits */
    OPEN_HAS_RETURNED = 4,  /* that probe has run */
    OPEN_START_UNKNOWN = 8, /* it was under way before we saw it, and its start is when we began */
};

struct open_request {
    uint64_t key;  /* as in struct request_identity */
    uint64_t span; /* of an HTTP request's activity, by which it can be found too */
    uint64_t start;
    uint64_t paused_before; /* gc_pauses_until() at the start */
    ObjectHandleID root;    /* a task that awaits all of its work */
    ObjectHandleID anchor;  /* its HttpProtocol or its Activity, if no probe gives it a root */
    uint32_t route;         /* a position among the known routes, or zero if not known yet */
    uint32_t flags;
};

/* The table takes over the handles. If it is full, it destroys them and returns false. */
bool open_requests_add(const struct open_request *request);

/* Only the thread that is serving the request may change the entry, or rely on what is in it. */
struct open_request *open_requests_find(uint64_t key);

/* Destroys the request's handles. Returns false if it is not there. */
bool open_requests_remove(uint64_t key, struct open_request *removed);

/* Returns zero if no open request has this span, and now and then even if one has. */
uint64_t open_requests_key_of_span(uint64_t span);

/* The rest is for the agent's thread. */
bool open_requests_start(void);

/* No callback may be running. */
void open_requests_stop(void);

/* Returns a copy of each request, in memory that is valid until the next call. */
size_t open_requests_list(struct open_request **requests);

/* Reads a handle of such a copy, inside the heap gate. Returns zero if the request has ended. */
ObjectID open_request_object(struct heap_reader *reader, const struct open_request *request,
                             ObjectHandleID handle);

#endif
