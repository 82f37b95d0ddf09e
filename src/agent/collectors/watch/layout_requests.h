/*
 * Has types learnt for probes, which may not wait for that: the runtime may want a collection
 * first. A probe asks, and then returns to managed code, where one can happen, until the lesson is
 * over.
 */
#ifndef CORSCOPE_AGENT_COLLECTORS_WATCH_LAYOUT_REQUESTS_H
#define CORSCOPE_AGENT_COLLECTORS_WATCH_LAYOUT_REQUESTS_H

#include "shared/base/buffer.h"

/* Frees the list (see shapes_find()), and returns the lesson's number, which is not zero. */
uint64_t lessons_ask(struct buffer *lacking);

/* Naps for a moment, and returns whether it is over. */
bool lessons_await(uint64_t lesson);

/* Agent's thread only. */
bool lessons_start(void);
void lessons_stop(void);

#endif
