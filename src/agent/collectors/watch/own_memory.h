/* Lets src/shared/values read the application's values in place, in this process. */
#ifndef CORSCOPE_AGENT_COLLECTORS_WATCH_OWN_MEMORY_H
#define CORSCOPE_AGENT_COLLECTORS_WATCH_OWN_MEMORY_H

#include "shared/values/value.h"

/* See layout_cache_find() for `missing_types`. */
struct value_source own_memory(struct buffer *missing_types);

bool memory_is_readable(const uint8_t *at, size_t size);

#endif
