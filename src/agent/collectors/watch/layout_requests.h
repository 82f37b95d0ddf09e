/*
 * The helper thread that loads type layouts for the probes of all clients. A probe may not block
 * until that is done, because the runtime may need a garbage collection first. So the probe makes a
 * request, and keeps returning to managed code, where collections can happen, until it is done.
 */
#ifndef CORSCOPE_AGENT_COLLECTORS_WATCH_LAYOUT_REQUESTS_H
#define CORSCOPE_AGENT_COLLECTORS_WATCH_LAYOUT_REQUESTS_H

#include "shared/base/buffer.h"

/* Frees the list that layout_cache_find() made. Returns the request's number, never zero. */
uint64_t layout_requests_add(struct buffer *missing_types);

/* Sleeps briefly if the request is not done, and returns whether it is done by then. */
bool layout_requests_wait(uint64_t request);

/* Agent's thread only. */
bool layout_requests_start(void);
void layout_requests_stop(void);

#endif
