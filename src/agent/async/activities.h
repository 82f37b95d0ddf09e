/* Reads a System.Diagnostics.Activity, and a request's trace ids. Signal-safe. */
#ifndef CORSCOPE_AGENT_ASYNC_ACTIVITIES_H
#define CORSCOPE_AGENT_ASYNC_ACTIVITIES_H

#include "agent/async/heap_reader.h"
#include "shared/format/records.h"

/* The activity's outermost parent in this process, or else the activity itself. */
ObjectID activity_root_of(struct heap_reader *reader, ObjectID activity);

/* Whether ASP.NET Core has started it for a request. */
bool activity_is_of_request(struct heap_reader *reader, ObjectID activity);

/* Returns zero if it has no W3C id. */
uint64_t activity_span_of(struct heap_reader *reader, ObjectID activity);

void activity_read_ids(struct heap_reader *reader, ObjectID activity, ObjectID root,
                       struct trace_ids *ids);

/* `request` is Kestrel's HttpProtocol. The field is missing until a request has had an activity. */
uintptr_t request_activity_field(struct heap_reader *reader, ObjectID request);
void request_read_header_ids(struct heap_reader *reader, ObjectID request, struct trace_ids *ids);

#endif
