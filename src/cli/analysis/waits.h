/* What a wait was for, and whether it was only a thread's way of idling. */
#ifndef CORSCOPE_CLI_ANALYSIS_WAITS_H
#define CORSCOPE_CLI_ANALYSIS_WAITS_H

#include "cli/analysis/event_reader.h"

/* Monitor, Lock, Task, SemaphoreSlim and so on, told from the framework's frames. */
const char *wait_kind(const struct event_reader *reader,
                      const struct recorded_aggregate *aggregate);

/* The caller of those frames, or a method of the application's further up. */
const char *wait_site(const struct event_reader *reader, uint32_t node);

/*
 * A thread that waits for work looks just like one that is held up. It is taken to be idle if it is
 * not the pool's and spends over half of its recorded life in one place, unless that is at a lock.
 */
struct idle_places {
    struct idmap places;
};

void idle_places_find(struct idle_places *idle, const struct event_reader *reader);
bool idle_places_have(const struct idle_places *idle, const struct recorded_aggregate *aggregate);
void idle_places_free(struct idle_places *idle);

#endif
