/*
 * Lists the GC heap's regions, without a collection or a pause. The profiling API knows them only
 * after a collection that it has watched. So we read the GC's own lists, which it describes to
 * debuggers in a versioned structure. Every read goes through the kernel, and cannot fault.
 */
#ifndef CORSCOPE_AGENT_FOOTPRINT_GC_REGIONS_H
#define CORSCOPE_AGENT_FOOTPRINT_GC_REGIONS_H

#include "shared/base/buffer.h"

/* False before .NET 8, and for a version of that structure that we do not know. */
bool gc_regions_are_known(void);

struct gc_totals {
    uint64_t heaps;
    uint64_t committed; /* in the regions, so without the GC's bookkeeping */
};

/*
 * Adds to `ranges`, which may be NULL. Returns zeros and adds nothing if a collection was changing
 * the lists, so the caller may try again.
 */
struct gc_totals gc_regions_list(struct buffer *ranges);

#endif
