/* Gets what GC.GetGCMemoryInfo() would tell the application, without running managed code. */
#ifndef CORSCOPE_AGENT_FOOTPRINT_GC_INFO_H
#define CORSCOPE_AGENT_FOOTPRINT_GC_INFO_H

#include <stdint.h>

struct gc_info {
    uint64_t available; /* the heap's hard limit, or else the machine's memory */
    uint64_t holes;     /* the free bytes between objects after the last collection */
};

/* Returns zeros for a runtime on which that has not been checked. */
struct gc_info gc_info_read(void);

#endif
