/* Opens a perf event on one of our own threads. */
#ifndef CORSCOPE_AGENT_SAMPLING_LINUX_PERF_EVENT_H
#define CORSCOPE_AGENT_SAMPLING_LINUX_PERF_EVENT_H

#include "agent/core/linux/seccomp.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PERF_EVENTS_REMEDY \
    "Set kernel.perf_event_paranoid to 2, and allow perf_event_open in any seccomp profile."

/* Returns the descriptor, or a negative errno. A tid of zero is the calling thread. */
static inline int perf_event_open(struct perf_event_attr wanted, pid_t tid)
{
    if (!seccomp_allows(FEATURE_PERF_EVENTS))
        return -EPERM;
    wanted.size = PERF_ATTR_SIZE_VER3;
    int fd = (int)syscall(SYS_perf_event_open, &wanted, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

/* Returns zero if the calling thread could have such an event, and otherwise a negative errno. */
static inline int perf_event_try(struct perf_event_attr wanted)
{
    wanted.disabled = true;
    int fd = perf_event_open(wanted, 0);
    if (fd >= 0)
        close(fd);
    return fd < 0 ? fd : 0;
}

#endif
