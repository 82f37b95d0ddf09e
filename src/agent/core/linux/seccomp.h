/*
 * Finds out which system calls the agent may make. A seccomp filter can kill the process for a call
 * that the runtime itself never makes, and a process cannot read its own filter. Under a filter, we
 * therefore first make each such call in a throwaway child, which inherits the filter.
 */
#ifndef CORSCOPE_AGENT_CORE_LINUX_SECCOMP_H
#define CORSCOPE_AGENT_CORE_LINUX_SECCOMP_H

#include <stdbool.h>

enum seccomp_feature {
    FEATURE_AGENT, /* what the agent cannot do without */
    FEATURE_TIMERS,
    FEATURE_PERF_EVENTS,
    FEATURE_VM_READ,
    FEATURE_REAPING,
    FEATURE_RESIDENCY,
    FEATURE_CODE_WRITE,
};

/* Tries the calls, unless the calling thread has the same filters as at the last trial. */
void seccomp_examine(void);

/* Whether the process survives the feature's calls. They may still fail. */
bool seccomp_allows(enum seccomp_feature feature);

/* Whether some thread has an extra filter, which a child of the caller would not inherit. */
bool seccomp_has_stricter_thread(void);

#endif
