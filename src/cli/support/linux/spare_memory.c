#include "cli/support/spare_memory.h"

#include "cli/support/control_group.h"
#include "cli/support/file.h"

#include <unistd.h>

uint64_t spare_memory(void)
{
    uint64_t free = file_read_number("/proc", "meminfo", "MemAvailable:", UINT64_MAX / 1024) * 1024;
    uint64_t allowed = group_memory_room(control_group_memory(getpid()));
    return free < allowed ? free : allowed;
}
