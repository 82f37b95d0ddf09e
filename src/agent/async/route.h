/* Reads the route of a request that Kestrel is serving, such as `GET /orders/{id}`. Signal-safe. */
#ifndef CORSCOPE_AGENT_ASYNC_ROUTE_H
#define CORSCOPE_AGENT_ASYNC_ROUTE_H

#include "agent/async/request_labels.h"

/*
 * `request` is an HttpProtocol, which serves one request after another. Returns false if it is
 * between two of them. The route holds nothing that the client wrote.
 */
bool route_read(struct heap_reader *reader, ObjectID request, struct request_labels *out);

/* If an error page has taken the request over, this is the endpoint that the request had first. */
ObjectID route_endpoint_of(struct heap_reader *reader, ObjectID request);

#endif
