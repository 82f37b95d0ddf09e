#ifndef CORSCOPE_CLI_SUPPORT_SPARE_MEMORY_H
#define CORSCOPE_CLI_SUPPORT_SPARE_MEMORY_H

#include <stdint.h>

/*
 * How many more bytes we can take before the kernel kills something, on this machine and under our
 * container's limit. Its victim would be the largest process, which is the one being profiled.
 */
uint64_t spare_memory(void);

#endif
