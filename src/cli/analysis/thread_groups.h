/* Groups the threads of a thread dump that have the same state and the same stack. */
#ifndef CORSCOPE_CLI_ANALYSIS_THREAD_GROUPS_H
#define CORSCOPE_CLI_ANALYSIS_THREAD_GROUPS_H

#include "cli/analysis/profile.h"
#include "cli/recording/recording.h"

struct grouped_thread {
    uint32_t tid;
    const char *name;
    struct request request; /* what it is working for */
};

struct thread_group {
    enum thread_state state;
    uint32_t node; /* the leaf, in `stacks` */
    bool managed;  /* the stack has at least one managed frame */
    struct grouped_thread *threads;
};

struct thread_groups {
    const struct recorded_process *process;
    struct profile stacks;
    struct thread_group *groups; /* running ones first, then managed ones, then the rest */
};

void thread_groups_build(struct thread_groups *groups, const struct recorded_process *process,
                         bool is_physical);
void thread_groups_free(struct thread_groups *groups);

#endif
