/* What tells a process from every other on the machine, also from a later one with its pid. */
#ifndef CORSCOPE_SHARED_PLATFORM_PROCESS_IDENTITY_H
#define CORSCOPE_SHARED_PLATFORM_PROCESS_IDENTITY_H

#include <stdbool.h>
#include <stdint.h>

struct process_identity {
    int own_pid; /* as the process sees itself */
    uint64_t start_ticks;
    uint64_t pid_namespace;
};

bool process_identity_of_self(struct process_identity *identity);

#endif
