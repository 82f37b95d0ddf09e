/* Finds out how much memory the CLI can use without putting the profiled process at risk. */
#ifndef CORSCOPE_CLI_SUPPORT_SPARE_MEMORY_H
#define CORSCOPE_CLI_SUPPORT_SPARE_MEMORY_H

#include <stdint.h>

/*
 * Returns how many more bytes we can allocate before the kernel's OOM killer acts, on this machine
 * or under our container's limit. It would kill the largest process, which is likely the one being
 * profiled.
 */
uint64_t spare_memory(void);

#endif
