#include "agent/core/unload_guard.h"

#include "shared/base/clock.h"
#include "shared/platform/os_thread.h"

#include <stdatomic.h>

enum { KIND_COUNT = 4, PAUSE_US = 50 };

/* This limit prevents a deadlock if the guarded call needs a lock that the unloader holds. */
#define MAX_WAIT_NS (2 * NS_PER_S)

static atomic_uint guarded_kinds;
static atomic_uint_fast64_t last_unload[KIND_COUNT];

/*
 * We write our variable and then read the unloader's, and it does the reverse. So at least one of
 * us sees the other.
 */
bool unload_guard_enter(unsigned kinds, uint64_t alive_at)
{
    guarded_kinds = kinds;
    for (unsigned i = 0; i < KIND_COUNT; i++) {
        if ((kinds >> i & 1) && last_unload[i] >= alive_at) {
            unload_guard_leave();
            return false;
        }
    }
    return true;
}

void unload_guard_leave(void)
{
    guarded_kinds = 0;
}

void unload_guard_announce(enum unload_kind kind)
{
    atomic_uint_fast64_t *last = &last_unload[__builtin_ctz(kind)];
    uint64_t now = now_ns();
    for (uint_fast64_t seen = *last; seen < now && !atomic_compare_exchange_weak(last, &seen, now);)
        continue;
    while ((guarded_kinds & kind) && now_ns() - now < MAX_WAIT_NS)
        os_thread_sleep_us(PAUSE_US);
}
