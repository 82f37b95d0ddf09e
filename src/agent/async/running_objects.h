/*
 * Finds the objects of the work that a frame is running, from the frame's `this`.
 *
 * Once a method has no more use for `this`, the garbage collector stops updating its slot. That
 * happens only while the work is being completed. An old copy of the object then says that it has
 * finished, and any other memory fails our checks. Each function returns zeros in either case.
 * Signal-safe.
 */
#ifndef CORSCOPE_AGENT_ASYNC_RUNNING_OBJECTS_H
#define CORSCOPE_AGENT_ASYNC_RUNNING_OBJECTS_H

#include "agent/async/resumptions.h"

struct running_machine {
    ObjectID box;
    ObjectID class_machine; /* zero for a struct, which lies inside the box */
};

struct running_machine running_machine_of(struct heap_reader *reader,
                                          const struct resumption *frame);

/*
 * Once a method has suspended or completed itself, its frame no longer owns its box. If that is a
 * pooled one, another call may have taken it over before the frame has returned.
 */
bool running_machine_may_be_reused(struct heap_reader *reader, const struct resumption *frame);

ObjectID running_task_of(struct heap_reader *reader, const struct resumption *frame);

/* For a dispatcher: its task, and the continuation that it will resume after the running one. */
struct running_list {
    ObjectID task;
    ObjectID next;
};

struct running_list running_list_of(struct heap_reader *reader, const struct resumption *frame);

#endif
