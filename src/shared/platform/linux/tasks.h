/* What Linux tells about a thread beyond os_thread.h, for the agent's other Linux-only code. */
#ifndef CORSCOPE_SHARED_PLATFORM_LINUX_TASKS_H
#define CORSCOPE_SHARED_PLATFORM_LINUX_TASKS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>

enum cpu_clock_kind { CPU_CLOCK_TICKS = 0, CPU_CLOCK_USER_TICKS = 1, CPU_CLOCK_PRECISE = 2 };

/* The kernel encodes the inverted id, a per-thread bit and the kind. Id zero is the caller. */
static inline clockid_t cpu_clock_of(pid_t tid, enum cpu_clock_kind kind)
{
    return (clockid_t)(~(uint32_t)tid << 3 | 4 | kind);
}

/* Reads a file in /proc/self/task/TID. On failure it returns false and an empty string. */
bool task_read_file(pid_t tid, const char *name, char *text, size_t capacity);

#endif
