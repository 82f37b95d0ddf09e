#include "agent/requests/gc_pauses.h"

#include "shared/base/clock.h"

#include <stdatomic.h>

static ICorProfilerCallbackVtbl next;

/*
 * One word, so that a reader never sees half of a change. Its lowest bit is set during a pause, and
 * the rest is then the time at which the clock would have read zero. Otherwise it is the reading.
 */
static _Atomic uint64_t state;

static uint64_t reading(uint64_t word, uint64_t now)
{
    return !(word & 1) ? word >> 1 : now > word >> 1 ? now - (word >> 1) : 0;
}

uint64_t gc_pauses_until(uint64_t now)
{
    return reading(state, now);
}

bool gc_pause_is_under_way(void)
{
    return state & 1;
}

void gc_pauses_reset(void)
{
    state = 0;
}

/* The runtime makes these calls under one lock. */
static HRESULT suspension_started(ICorProfilerCallback *self, COR_PRF_SUSPEND_REASON reason)
{
    if (reason == COR_PRF_SUSPEND_FOR_GC || reason == COR_PRF_SUSPEND_FOR_GC_PREP) {
        uint64_t now = now_ns();
        state = (now - reading(state, now)) << 1 | 1;
    }
    return next.RuntimeSuspendStarted(self, reason);
}

static HRESULT suspension_ending(ICorProfilerCallback *self)
{
    HRESULT status = next.RuntimeResumeStarted(self);
    if (gc_pause_is_under_way())
        state = gc_pauses_until(now_ns()) << 1;
    return status;
}

void gc_pauses_add_callbacks(ICorProfilerCallbackVtbl *vtbl)
{
    next = *vtbl;
    vtbl->RuntimeSuspendStarted = suspension_started;
    vtbl->RuntimeResumeStarted = suspension_ending;
}
