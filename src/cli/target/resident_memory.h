/* Asks the system which of a process's pages are in memory, and sums them by what they are for. */
#ifndef CORSCOPE_CLI_TARGET_RESIDENT_MEMORY_H
#define CORSCOPE_CLI_TARGET_RESIDENT_MEMORY_H

#include "cli/analysis/memory_breakdown.h"

/*
 * `process` has the agent's answer, which tells the uses of the GC's and malloc's ranges. Returns
 * false if the process has gone, or if we may not read its memory map.
 */
bool resident_memory_split(pid_t pid, const struct recorded_process *process,
                           struct memory_breakdown *breakdown);

#endif
