/*
 * Finds which lock a waiting thread is blocked on, and which thread holds it. The runtime announces
 * that only as a wait begins, so for a thread that is already blocked we read it from the thread's
 * frames. That relies on the runtime's private layouts, so we report nothing unless the memory fits
 * them exactly. Agent's thread only.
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

/* Call it between waiting_start() and waiting_stop(). It fails if the thread ran meanwhile. */
bool lock_owner_find(pid_t waiter, struct lock_holding *holding);

#endif
