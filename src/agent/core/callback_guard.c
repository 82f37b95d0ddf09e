#include "agent/core/callback_guard.h"

#include <unistd.h>

struct gate gate;

bool gate_is_empty(void)
{
    enum { ATTEMPTS = 500, PAUSE_US = 1000 };
    size_t lane = 0;
    for (int attempt = 0; lane < 1 << GATE_LANE_BITS && attempt < ATTEMPTS;) {
        if (gate.lanes[lane].inside == 0) {
            lane++;
        } else {
            usleep(PAUSE_US);
            attempt++;
        }
    }
    return lane == 1 << GATE_LANE_BITS;
}
