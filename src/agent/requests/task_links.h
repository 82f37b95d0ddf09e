/*
 * What the heap does not say about a task. The task of a WhenAll or a Task.Run does not refer to
 * the tasks that it waits for: only they refer to it. And a driver may return a task that has no
 * trace of its command. So probes give us weak handles to such tasks, and we index them here.
 */
#ifndef CORSCOPE_AGENT_REQUESTS_TASK_LINKS_H
#define CORSCOPE_AGENT_REQUESTS_TASK_LINKS_H

#include "agent/async/heap_reader.h"
#include "agent/requests/request_queue.h"

/* These two are for probes, and never wait. `call` is zero for a task that another waits for. */
bool task_links_have_room(void);
bool task_links_queue(ObjectHandleID task, uint16_t call);

/* The rest is for the agent's thread. */
bool task_links_start(void);
void task_links_stop(void);

/* Whether the request queue has links that we have not taken. */
bool task_links_are_queued(void);
void task_links_take(const struct task_linked *linked);

/* Adds a task from heap_search.h, if such a task waits for it. Call it inside the heap gate. */
void task_links_add_found(struct heap_reader *reader, ObjectID task);

/* Brings the index up to date. With `sweeps`, it also looks for completed tasks that did not move.
 */
void task_links_refresh(bool sweeps);

/* The index holds only in the state of the gate in which it was made. */
bool task_links_are_current(uint64_t gate_state);

/* Stores some of the tasks that this one was waiting for, and returns their number. */
size_t task_links_children(ObjectID task, ObjectID *children, size_t capacity);

/* Returns the call whose task this is, or zero. */
uint16_t task_links_call(ObjectID task);

#endif
