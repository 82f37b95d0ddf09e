/*
 * Writes the process's resident, GC and malloc bytes into every recording, so that any report can
 * tell which of them grew. Agent's thread only.
 */
#ifndef CORSCOPE_AGENT_FOOTPRINT_MEMORY_SIZES_H
#define CORSCOPE_AGENT_FOOTPRINT_MEMORY_SIZES_H

#include "agent/core/client.h"

void memory_sizes_write(client_set set);

/* Writes them once a second, or less often if the heap is so large that this would cost much. */
void memory_sizes_write_if_due(client_set set);

#endif
