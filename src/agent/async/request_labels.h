/* Reads which request a thread is working for. The caller must be inside the heap gate.
 * Signal-safe. */
#ifndef CORSCOPE_AGENT_ASYNC_REQUEST_LABELS_H
#define CORSCOPE_AGENT_ASYNC_REQUEST_LABELS_H

#include "agent/async/async_locals.h"
#include "shared/format/records.h"

enum { MAX_ROUTE_UNITS = 206 };

struct request_labels {
    struct trace_ids ids;
    uint32_t route_length;
    WCHAR route[MAX_ROUTE_UNITS]; /* or the name of the root activity, for other work */
};

/* `out` must start with no labels. `request` is Kestrel's HttpProtocol, or zero. */
void request_labels_read(struct heap_reader *reader, ObjectID request, struct async_locals locals,
                         struct request_labels *out);

#endif
