/*
 * Finds the wall-clock samples in which a thread had nothing to do. Those are the waits outside any
 * request and any method of the user's, and those of a thread that did nothing but wait for a
 * signal. A wait for a lock, a task, a timer or a reply is never idle in the user's code.
 */
#ifndef CORSCOPE_CLI_ANALYSIS_IDLE_WAITS_H
#define CORSCOPE_CLI_ANALYSIS_IDLE_WAITS_H

#include "cli/analysis/stack_mapper.h"

struct idle_waits {
    uint8_t *kinds;     /* of wait, by the id of a node */
    bool *only_signals; /* by the id of a thread */
};

void idle_waits_find(struct idle_waits *idle, const struct stack_mapper *mapper);
void idle_waits_free(struct idle_waits *idle);

bool idle_waits_have(const struct idle_waits *idle, const struct recorded_sample *sample);

#endif
