/*
 * Reads the state of the C library's malloc. mallinfo() would tell less, and it holds each arena's
 * lock while it visits every free block, which stalls the application if the heap is fragmented. So
 * we take no lock, and read through the kernel.
 */
#ifndef CORSCOPE_AGENT_FOOTPRINT_MALLOC_STATE_H
#define CORSCOPE_AGENT_FOOTPRINT_MALLOC_STATE_H

#include "shared/base/buffer.h"
#include "shared/format/records.h"

/* The bytes that malloc has from the system. Zero if the process uses another allocator. */
uint64_t malloc_held_bytes(void);

/*
 * Adds malloc's ranges, and fills in its facts. It does not search the ranges that are listed
 * already, and it stops searching once it has used the CPU time that it is allowed.
 */
void malloc_list_ranges(struct buffer *ranges, struct recorded_memory_facts *facts,
                        uint64_t cpu_allowed_ns);

#endif
