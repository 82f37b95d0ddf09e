#include "agent/core/runtime_activity.h"

#include "shared/base/cursor.h"
#include "shared/platform/os_thread.h"

#include <stdatomic.h>

/* Few threads compile at once, so two of them seldom want the same place. */
static _Atomic pid_t compiling[1024];
static atomic_bool has_compiled;
static _Atomic pid_t suspending;
static atomic_bool suspension_is_for_gc;

static _Atomic pid_t *place_of(pid_t tid)
{
    return &compiling[(size_t)tid % COUNT_OF(compiling)];
}

void runtime_activity_set_compiling(bool is_compiling)
{
    pid_t tid = os_thread_id();
    if (!is_compiling && !has_compiled)
        has_compiled = true;
    if (is_compiling)
        *place_of(tid) = tid;
    else
        atomic_compare_exchange_strong(place_of(tid), &tid, 0);
}

void runtime_activity_suspension_started(bool is_for_gc)
{
    suspension_is_for_gc = is_for_gc;
    suspending = os_thread_id();
}

void runtime_activity_suspension_ending(void)
{
    suspending = 0;
}

uint8_t runtime_activity_read(void)
{
    pid_t tid = os_thread_id();
    pid_t suspender = suspending;
    return (uint8_t)((*place_of(tid) == tid ? ACTIVITY_COMPILING : 0) |
                     (suspender == tid && suspension_is_for_gc ? ACTIVITY_COLLECTING : 0) |
                     (suspender && suspender != tid ? ACTIVITY_SUSPENDED : 0));
}

bool runtime_activity_has_compiled(void)
{
    return has_compiled;
}

void runtime_activity_reset(void)
{
    for (size_t i = 0; i < COUNT_OF(compiling); i++)
        compiling[i] = 0;
    suspending = 0;
}
