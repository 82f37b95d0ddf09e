/*
 * Has types learnt for probes, which may not wait for that: the runtime may want a collection
 * first. A probe asks, and then returns to managed code, where one can happen, until the layout
 * request is over.
 */
#ifndef CORSCOPE_AGENT_COLLECTORS_WATCH_LAYOUT_REQUESTS_H
#define CORSCOPE_AGENT_COLLECTORS_WATCH_LAYOUT_REQUESTS_H

#include "shared/base/buffer.h"

/* Frees the list (see layout_cache_find()), and returns the layout request's number, which is not
 * zero. */
uint64_t layout_requests_add(struct buffer *missing_types);

/* Naps for a moment, and returns whether it is over. */
bool layout_requests_wait(uint64_t request);

/* Agent's thread only. */
bool layout_requests_start(void);
void layout_requests_stop(void);

#endif
