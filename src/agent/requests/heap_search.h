/*
 * Finds the tasks of suspended async methods without stopping the application. Nothing lists them,
 * so we copy the process's memory piece by piece and look for a pending task's flags.
 *
 * What we find may be garbage, or the old copy of a task that has moved. So we never make a handle
 * to it, and we read it only through the kernel, which cannot fault. Agent's thread only.
 */
#ifndef CORSCOPE_AGENT_REQUESTS_HEAP_SEARCH_H
#define CORSCOPE_AGENT_REQUESTS_HEAP_SEARCH_H

#include "agent/async/heap_reader.h"

/* It runs inside the heap gate, and gets only tasks that heap_search_is_pending() accepts. */
typedef void task_visitor(struct heap_reader *reader, ObjectID task);

bool heap_search_start(void);
void heap_search_stop(void);

/*
 * Returns the reader for found tasks, or NULL just after an assembly was unloaded: garbage may then
 * refer to types that are being freed. Call it inside the heap gate, and leave either way.
 */
struct heap_reader *heap_search_enter(void);
void heap_search_leave(void);

/* Whether the address still has the task of an async method that has not completed. */
bool heap_search_is_pending(struct heap_reader *reader, ObjectID task);

/*
 * Searches the next piece of memory. Returns true if that was the last, and the next call then
 * starts again.
 */
bool heap_search_step(task_visitor *visit);

/*
 * Searches what was allocated around the same time as an object. It also visits the methods that
 * await the tasks there. Call it once heap_search_enter() has succeeded.
 */
void heap_search_near(ObjectID object, task_visitor *visit);

#endif
