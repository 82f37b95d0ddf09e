/* A process's resident memory in parts, with the limits that apply to it. Sizes are in bytes. */
#ifndef CORSCOPE_CLI_ANALYSIS_MEMORY_BREAKDOWN_H
#define CORSCOPE_CLI_ANALYSIS_MEMORY_BREAKDOWN_H

#include "cli/recording/recording.h"
#include "cli/support/control_group.h"

struct memory_breakdown {
    const struct recorded_process *process;
    struct recorded_memory_facts facts;
    uint64_t resident; /* the sum of the parts */
    uint64_t parts[MEMORY_PARTS];
    uint64_t swapped;
    uint64_t threads;
    uint64_t gc_committed;
    uint64_t gc_limit; /* NO_LIMIT if it has none, or zero if that is not known */
    struct group_memory group;
};

struct memory_part_name {
    const char *key; /* in JSON, which scripts rely on */
    const char *label;
};

extern const struct memory_part_name memory_part_names[MEMORY_PARTS];

/* If not, the part's memory is in MEMORY_OTHER. */
bool memory_part_is_known(const struct memory_breakdown *breakdown, size_t part);

/* Says what matters and what to do about it. Returns an stb_ds array for free_strings(). */
char **memory_breakdown_advice(const struct memory_breakdown *breakdown);

/* Says what could not be measured, in the same form. */
char **memory_breakdown_notes(const struct memory_breakdown *breakdown);

#endif
