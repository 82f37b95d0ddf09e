/* How a process's memory changed over the selected time, by the sizes that every recording has. */
#ifndef CORSCOPE_CLI_ANALYSIS_MEMORY_GROWTH_H
#define CORSCOPE_CLI_ANALYSIS_MEMORY_GROWTH_H

#include "cli/analysis/view.h"

struct memory_growth {
    const struct recorded_memory_size *first;
    const struct recorded_memory_size *last;
};

/*
 * Finds the first and the last sizes, and prefers those that know the GC's. Returns false if there
 * are not two.
 */
bool memory_growth_find(const struct recording *recording, const struct recorded_process *process,
                        const struct time_filter *times, struct memory_growth *growth);

/* Adds that as a fact, if the view has one process. */
void memory_growth_describe(struct view *view, const struct time_filter *times);

#endif
