/* Ranges of addresses that do not overlap, each with a value. All zeros is an empty set. */
#ifndef CORSCOPE_AGENT_COLLECTORS_MEMORY_RANGES_H
#define CORSCOPE_AGENT_COLLECTORS_MEMORY_RANGES_H

#include "shared/base/buffer.h"

struct range {
    uintptr_t start;
    size_t size;
    uintptr_t value;
};

struct ranges {
    struct buffer all;
    size_t last_found; /* searches tend to go in order */
};

void ranges_add(struct ranges *ranges, struct range range);

/* Call it before searching. False if memory ran out on the way. */
bool ranges_sort(struct ranges *ranges);

/* NULL if it is in none. */
const struct range *ranges_find(struct ranges *ranges, uintptr_t address);

void ranges_clear(struct ranges *ranges);
void ranges_free(struct ranges *ranges);

#endif
