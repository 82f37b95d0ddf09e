#ifndef CORSCOPE_AGENT_CORE_CLR_H
#define CORSCOPE_AGENT_CORE_CLR_H

#include <corscope/clr.h>

/* Set before any other part of the agent runs, and never released. */
extern ICorProfilerInfo *clr;
extern int clr_version; /* of that interface */

/* Handles and the frozen heap, which .NET 8 has. */
enum { MEMORY_INFO_VERSION = 14 };

#define CLR(method, ...) clr->vtbl->method(clr, __VA_ARGS__)

/* From the arguments of GarbageCollectionStarted, which go on to large and pinned objects. */
static inline uint32_t oldest_generation(int32_t count, const BOOL *collected)
{
    uint32_t oldest = 0;
    for (int32_t generation = 1; generation < count && generation <= COR_PRF_GC_GEN_2; generation++)
        oldest = collected[generation] ? (uint32_t)generation : oldest;
    return oldest;
}

#endif
