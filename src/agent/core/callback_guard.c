#include "agent/core/callback_guard.h"

#include "shared/platform/os_thread.h"

struct callback_guard callback_guard;

enum { LANES = 1 << CALLBACK_GUARD_LANE_BITS };

/* Clears the bits of that side's counters that are zero. Returns whether none is left. */
static bool poll_side(callback_guard_pending *pending, bool side)
{
    bool is_clear = true;
    for (unsigned lane = 0; lane < LANES; lane++) {
        uint64_t bit = UINT64_C(1) << (2 * lane + side);
        if ((*pending & bit) && callback_guard.lanes[lane].inside[side] == 0)
            *pending &= ~bit;
        is_clear &= !(*pending & bit);
    }
    return is_clear;
}

bool callback_guard_poll(callback_guard_pending *pending)
{
    bool side = callback_guard.side;
    if (poll_side(pending, !side) && !poll_side(pending, side))
        callback_guard.side = !side;
    return *pending == 0;
}

bool callback_guard_wait(void)
{
    enum { ATTEMPTS = 500, PAUSE_US = 1000 };
    callback_guard_pending pending = CALLBACK_GUARD_ALL;
    for (int attempt = 0; !callback_guard_poll(&pending) && attempt < ATTEMPTS; attempt++)
        os_thread_sleep_us(PAUSE_US);
    return pending == 0;
}
