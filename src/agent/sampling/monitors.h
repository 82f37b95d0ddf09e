/*
 * Since .NET 11 a `lock` on any object waits in a hidden System.Threading.Lock, which knows its
 * owner only by managed id, and not its object at all. This finds both, in the runtime's lists of
 * threads and of sync blocks. The runtime publishes their layout for debuggers.
 */
#ifndef CORSCOPE_AGENT_SAMPLING_MONITORS_H
#define CORSCOPE_AGENT_SAMPLING_MONITORS_H

#include "agent/core/clr.h"

#include <sys/types.h>

/* Whether the runtime's locks are of that kind. If not, nothing below is needed. */
bool monitors_are_managed(void);

/* For the agent's thread. It takes none of the runtime's locks, so a deadlock cannot stop it. */
void monitors_start(void);

/* Before the suspension callbacks are turned on. The last one may have ended unannounced. */
void monitors_forget_suspension(void);

/* From the runtime's callbacks. */
void monitors_thread_started(ThreadID thread, pid_t tid);
void monitors_suspension_started(void);
void monitors_suspension_ending(void);

/* The kernel's id of a thread. Zero if it is not known. */
pid_t monitors_thread_of(uint64_t managed_id);

/*
 * For a contention event: the class of the object that is locked, or zero if the Lock is one of the
 * application's own. False if it cannot be told. It needs the suspension callbacks.
 */
bool monitors_class_of(uintptr_t lock_id, ClassID *type);

/* Whether a Lock stands for another object's monitor. It is safe even if objects are moving. */
bool monitors_has(ObjectID lock);

#endif
