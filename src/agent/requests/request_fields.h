/*
 * Reads what --requests needs from an HttpProtocol or from a root Activity. No collection may run
 * meanwhile. Never waits.
 */
#ifndef CORSCOPE_AGENT_REQUESTS_REQUEST_FIELDS_H
#define CORSCOPE_AGENT_REQUESTS_REQUEST_FIELDS_H

#include "agent/async/activities.h"
#include "agent/async/known_routes.h"

/* Beside the positions among the known routes. Zero stands for a route that is not known. */
enum { ROUTE_OF_NO_REQUEST = MAX_KNOWN_ROUTES + 1, ROUTE_LIMIT };

/* Returns the HttpProtocol of a HostingApplication.Context, or zero between two requests. */
ObjectID request_of_context(struct heap_reader *reader, ObjectID context);

/* Whether the application has been given the request, and has not finished with it. */
bool request_is_open(struct heap_reader *reader, ObjectID request);

ObjectID request_activity(struct heap_reader *reader, ObjectID request);
struct trace_ids request_ids(struct heap_reader *reader, ObjectID request);

/* Returns zero if it has no endpoint, unless `is_final`. */
uint32_t request_route(struct heap_reader *reader, ObjectID request, bool is_final);

/* Names past a limit share one route, since a program can make a name from anything. */
uint32_t activity_route(struct heap_reader *reader, ObjectID activity);

/* These two are for what began before we looked. Each returns zero if nothing has kept the time. */
uint64_t request_start_time(struct heap_reader *reader, ObjectID request, uint64_t now);
uint64_t activity_start_time(struct heap_reader *reader, ObjectID activity, uint64_t now);

/* Call it before the others, when the known routes may be new. */
void request_fields_reset(void);

#endif
