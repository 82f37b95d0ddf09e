#ifndef CORSCOPE_AGENT_CORE_CLR_H
#define CORSCOPE_AGENT_CORE_CLR_H

#include <corscope/clr.h>

/* The agent sets these before any other part of it runs, and never releases the interface. */
extern ICorProfilerInfo *clr;
extern int clr_version; /* of that interface */

/* The version that added handles and the frozen heap, in .NET 8. */
enum { MEMORY_INFO_VERSION = 14 };

#define CLR(method, ...) clr->vtbl->method(clr, __VA_ARGS__)

/*
 * Takes the arguments of GarbageCollectionStarted, whose array also covers the large and pinned
 * object heaps.
 */
static inline uint32_t oldest_generation(int32_t count, const BOOL *collected)
{
    uint32_t oldest = 0;
    for (int32_t generation = 1; generation < count && generation <= COR_PRF_GC_GEN_2; generation++)
        oldest = collected[generation] ? (uint32_t)generation : oldest;
    return oldest;
}

#endif
