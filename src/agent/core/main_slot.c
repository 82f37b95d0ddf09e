#include "agent/core/main_slot.h"

#include "shared/platform/os_thread.h"

#include <stdatomic.h>

/*
 * The runtime checks whether it can detach us after 300 ms at the soonest. If twice the expected
 * time has passed by then, which can happen if we name a shorter one, it sleeps for five seconds.
 * The CLI waits only three.
 */
enum { EXPECTED_MS = 300, ATTEMPTS = 200, PAUSE_US = 10000 };

static bool held;
static bool gone;
static atomic_bool detached;

HRESULT main_slot_take(void)
{
    held = true;
    return CLR(SetEventMask2, COR_PRF_MONITOR_GC, 0);
}

bool main_slot_is_held(void)
{
    return held;
}

bool main_slot_return(void)
{
    held = false;
    gone = true;
    CLR(SetEventMask2, 0, 0);
    bool asked = SUCCEEDED(CLR(RequestProfilerDetach, EXPECTED_MS));
    for (int attempt = 0; asked && !detached && attempt < ATTEMPTS; attempt++)
        os_thread_sleep_us(PAUSE_US);
    return detached;
}

bool main_slot_is_returned(void)
{
    return gone;
}

void main_slot_detached(void)
{
    detached = true;
}
