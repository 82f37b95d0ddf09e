#include "agent/collectors/memory/ranges.h"

#include <stdlib.h>

void ranges_add(struct ranges *ranges, struct range range)
{
    if (range.size)
        buffer_add(&ranges->all, &range, sizeof(range));
}

static int compare_starts(const void *a, const void *b)
{
    uintptr_t left = ((const struct range *)a)->start;
    uintptr_t right = ((const struct range *)b)->start;
    return (left > right) - (left < right);
}

bool ranges_sort(struct ranges *ranges)
{
    if (ranges->all.size)
        qsort(ranges->all.data, ranges->all.size / sizeof(struct range), sizeof(struct range),
              compare_starts);
    ranges->last_found = 0;
    return !ranges->all.failed;
}

const struct range *ranges_find(struct ranges *ranges, uintptr_t address)
{
    const struct range *all = (const void *)ranges->all.data;
    size_t count = ranges->all.size / sizeof(*all);
    size_t low = ranges->last_found;
    if (count == 0)
        return NULL;
    if (all[low].start > address || (low + 1 < count && all[low + 1].start <= address)) {
        low = 0;
        for (size_t high = count - 1; low < high;) {
            size_t middle = high - (high - low) / 2;
            if (all[middle].start <= address)
                low = middle;
            else
                high = middle - 1;
        }
        ranges->last_found = low;
    }
    return address - all[low].start < all[low].size ? &all[low] : NULL;
}

void ranges_clear(struct ranges *ranges)
{
    buffer_truncate(&ranges->all, 0);
    ranges->last_found = 0;
}

void ranges_free(struct ranges *ranges)
{
    buffer_free(&ranges->all);
    ranges->last_found = 0;
}
