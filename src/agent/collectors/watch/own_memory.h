/* The application's values, read where they lie. */
#ifndef CORSCOPE_AGENT_COLLECTORS_WATCH_OWN_MEMORY_H
#define CORSCOPE_AGENT_COLLECTORS_WATCH_OWN_MEMORY_H

#include "shared/values/value.h"

/* See layout_cache_find() for `lacking`. */
struct value_source own_memory(struct buffer *lacking);

bool memory_is_readable(const uint8_t *at, size_t size);

#endif
