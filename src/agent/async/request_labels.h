/*
 * Reads which request a thread is working for. The caller must be inside the heap gate.
 * Signal-safe.
 */
#ifndef CORSCOPE_AGENT_ASYNC_REQUEST_LABELS_H
#define CORSCOPE_AGENT_ASYNC_REQUEST_LABELS_H

#include "agent/async/async_locals.h"
#include "agent/async/known_routes.h"
#include "shared/format/records.h"

struct request_labels {
    struct trace_ids ids;
    uint64_t key;            /* as request_key_of() gives it, while keys are wanted */
    ObjectID request;        /* the HttpProtocol that the key was read from */
    bool is_detached;        /* the work has only its request's activity to tell its route by */
    bool lacks_endpoint;     /* routing has found no match, or has yet to run */
    struct route_text route; /* or the name of the root activity, for other work */
};

static inline void request_labels_clear(struct request_labels *labels)
{
    labels->ids = (struct trace_ids){0};
    labels->key = labels->request = 0;
    labels->is_detached = labels->lacks_endpoint = false;
    labels->route.length = 0;
}

extern atomic_bool request_keys_are_wanted;

/* `request` is Kestrel's HttpProtocol, or zero. */
void request_labels_read(struct heap_reader *reader, ObjectID request, struct async_locals locals,
                         struct request_labels *out);

#endif
