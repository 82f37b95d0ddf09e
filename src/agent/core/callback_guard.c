#include "agent/core/callback_guard.h"

#include <unistd.h>

struct callback_guard callback_guard;

bool callback_guard_is_empty(void)
{
    enum { ATTEMPTS = 500, PAUSE_US = 1000 };
    size_t lane = 0;
    for (int attempt = 0; lane < 1 << CALLBACK_GUARD_LANE_BITS && attempt < ATTEMPTS;) {
        if (callback_guard.lanes[lane].inside == 0) {
            lane++;
        } else {
            usleep(PAUSE_US);
            attempt++;
        }
    }
    return lane == 1 << CALLBACK_GUARD_LANE_BITS;
}
