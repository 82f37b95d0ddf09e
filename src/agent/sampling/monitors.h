/*
 * Since .NET 11, a `lock` on any object waits in a hidden System.Threading.Lock. That Lock has only
 * its owner's managed id, and no reference to the locked object. We find the thread and the object
 * in the runtime's lists of threads and sync blocks, whose layout the runtime publishes for
 * debuggers.
 */
#ifndef CORSCOPE_AGENT_SAMPLING_MONITORS_H
#define CORSCOPE_AGENT_SAMPLING_MONITORS_H

#include "agent/core/clr.h"

#include <sys/types.h>

/* Whether the runtime's locks are of that kind. If not, nothing below is needed. */
bool monitors_are_managed(void);

/* Agent's thread only. It takes none of the runtime's locks, so a deadlock cannot block it. */
void monitors_start(void);

/* The runtime's callback calls it. */
void monitors_thread_started(ThreadID thread, pid_t tid);

/* Returns the kernel's id of a thread, or zero if it is not known. */
pid_t monitors_thread_of(uint64_t managed_id);

/*
 * Finds the class of the locked object for a contention event. The class is zero if the application
 * created the Lock itself. Returns false if we cannot tell.
 */
bool monitors_class_of(uintptr_t lock_id, ClassID *type);

/* Whether a Lock stands for another object's monitor. It is safe even if objects are moving. */
bool monitors_has(ObjectID lock);

#endif
