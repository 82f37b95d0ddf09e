/* A list of address ranges with their uses, as a buffer of `struct recorded_memory_range`. */
#ifndef CORSCOPE_AGENT_FOOTPRINT_MEMORY_RANGES_H
#define CORSCOPE_AGENT_FOOTPRINT_MEMORY_RANGES_H

#include "shared/base/buffer.h"
#include "shared/format/records.h"

/* Does nothing if `ranges` is NULL, or if the range is empty. */
static inline void memory_ranges_add(struct buffer *ranges, uint32_t part, uintptr_t start,
                                     uintptr_t end)
{
    struct recorded_memory_range range = {part, start, end - start};
    if (ranges && start < end)
        buffer_add(ranges, &range, sizeof(range));
}

#endif
