/*
 * Which system calls the agent may make. A seccomp filter can kill the process for a call that the
 * runtime itself never makes, and a process cannot read its own filter. So under one, each such
 * call is first made by a throwaway child, which inherits the filter.
 */
#ifndef CORSCOPE_AGENT_CORE_SANDBOX_H
#define CORSCOPE_AGENT_CORE_SANDBOX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum sandbox_feature {
    SANDBOX_AGENT, /* what the agent cannot do without */
    SANDBOX_TIMERS,
    SANDBOX_PERF_EVENTS,
    SANDBOX_VM_READ,
    SANDBOX_REAPING,
    SANDBOX_FEATURE_COUNT,
};

/* Call it before each session, since the application may have added a filter. */
void sandbox_examine(void);

/* Whether the process survives the feature's calls. They may still fail. */
bool sandbox_allows(enum sandbox_feature feature);

/* Whether some thread has a filter of its own, which no child of the caller can try. */
bool sandbox_has_stricter_thread(void);

/* Reads memory that may not be there. The kernel does the copying, so that is only an error. */
bool sandbox_read(uintptr_t address, void *out, size_t size);

#endif
