/*
 * Which lock a waiting thread is blocked on, and who holds it. The runtime announces that only as a
 * wait begins, so for a thread that is already stuck it is read from the thread's frames. That
 * relies on private layouts: whatever does not fit them exactly is not known. Agent's thread only.
 */
#ifndef CORSCOPE_AGENT_SAMPLING_LOCK_OWNERS_H
#define CORSCOPE_AGENT_SAMPLING_LOCK_OWNERS_H

#include "shared/format/format.h"

#include <stdbool.h>
#include <sys/types.h>

struct lock_holding {
    enum lock_kind kind;
    pid_t owner;
};

/* Between waiting_start() and waiting_stop(). True only if the thread slept throughout. */
bool lock_owner_find(pid_t waiter, struct lock_holding *holding);

#endif
