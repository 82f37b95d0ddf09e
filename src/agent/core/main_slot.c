#include "agent/core/main_slot.h"

#include "shared/platform/os_thread.h"

#include <stdatomic.h>

/* The runtime looks after 300 ms at the soonest. Once twice the expected time has passed, which a
 * shorter one may have before its thread wakes, it sleeps for five seconds. The CLI waits three. */
enum { EXPECTED_MS = 300, ATTEMPTS = 200, PAUSE_US = 10000 };

static bool borrowed;
static bool gone;
static atomic_bool detached;

HRESULT main_slot_take(void)
{
    borrowed = true;
    return CLR(SetEventMask2, COR_PRF_MONITOR_GC, 0);
}

bool main_slot_is_borrowed(void)
{
    return borrowed;
}

bool main_slot_return(void)
{
    borrowed = false;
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
