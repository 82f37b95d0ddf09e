/*
 * Tells one of Kestrel's requests from all others, as its TraceIdentifier does: by the connection's
 * id, and the request's number on that connection. Unlike an address, that survives a garbage
 * collection. Signal-safe.
 */
#ifndef CORSCOPE_AGENT_ASYNC_REQUEST_KEY_H
#define CORSCOPE_AGENT_ASYNC_REQUEST_KEY_H

#include "agent/async/heap_reader.h"

/*
 * `request` is an HttpProtocol. Returns zero if it cannot be read. The requests of one HTTP/1.1
 * connection have keys with the same high half.
 */
uint64_t request_key_of(struct heap_reader *reader, ObjectID request);

#endif
