/* Works out what a thread waited for, and whether it was merely idle. */
#ifndef CORSCOPE_CLI_ANALYSIS_WAITS_H
#define CORSCOPE_CLI_ANALYSIS_WAITS_H

#include "cli/analysis/event_reader.h"

/*
 * Returns Monitor, Lock, Task, SemaphoreSlim and so on, going by the framework's frames on the
 * stack.
 */
const char *wait_kind(const struct event_reader *reader,
                      const struct recorded_aggregate *aggregate);

/* Whether a thread in this method is blocked on a task, unless it has gone on to run the task. */
bool is_task_wait(const char *method);

/* Returns the innermost application method above those frames, or else their direct caller. */
const char *wait_site(const struct event_reader *reader, uint32_t node);

/*
 * A thread that waits for work looks just like one that is blocked. We take a thread to be idle if
 * it is not a thread-pool thread and spends over half of its recorded lifetime waiting in one
 * method, unless it waits for a lock there.
 */
struct idle_places {
    struct idmap places;
};

void idle_places_find(struct idle_places *idle, const struct event_reader *reader);
bool idle_places_have(const struct idle_places *idle, const struct recorded_aggregate *aggregate);
void idle_places_free(struct idle_places *idle);

#endif
