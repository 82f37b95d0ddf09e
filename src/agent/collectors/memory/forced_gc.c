#include "agent/collectors/memory/forced_gc.h"

#include "agent/core/channel.h"
#include "agent/core/clr.h"
#include "agent/core/own_thread.h"
#include "agent/core/process.h"
#include "agent/core/session_state.h"
#include "agent/events/dump_guard.h"
#include "shared/base/clock.h"
#include "shared/platform/os_thread.h"

#include <stdatomic.h>

#define PATIENCE_NS (120 * NS_PER_S)
#define PATIENCE_AT_EXIT_NS (10 * NS_PER_S)
#define SIGN_OF_LIFE_NS (NS_PER_S / 2)

enum { NAP_US = 1000 };

/* One that was given up on may outlast its session. */
static atomic_bool under_way;
static atomic_bool succeeded;

static void collect(void *unused)
{
    (void)unused;
    succeeded = SUCCEEDED(clr->vtbl->ForceGC(clr));
    under_way = false;
}

/* Also called if no thread could be started. */
static void settle(void *unused)
{
    (void)unused;
    under_way = false;
}

static bool await_collection(enum meanwhile (*meanwhile)(void), bool may_give_up)
{
    uint64_t last_busy = now_ns();
    for (uint64_t last_sign = last_busy; under_way;) {
        enum meanwhile state = meanwhile ? meanwhile() : MEANWHILE_IDLE;
        uint64_t now = now_ns();
        last_busy = state == MEANWHILE_BUSY ? now : last_busy;
        if ((state == MEANWHILE_GIVE_UP && may_give_up) ||
            now - last_busy > (session_is_exiting() ? PATIENCE_AT_EXIT_NS : PATIENCE_NS))
            return false;
        session_hold_exit();
        if (now - last_sign > SIGN_OF_LIFE_NS) {
            last_sign = now;
            struct process_clocks clocks = process_read_clocks();
            FOR_EACH_CLIENT (client, channel_clients())
                process_write_progress(client, clocks);
            channel_send();
        }
        if (state != MEANWHILE_BUSY)
            os_thread_sleep_us(NAP_US);
    }
    return succeeded;
}

bool forced_gc_run(enum meanwhile (*meanwhile)(void))
{
    if (atomic_exchange(&under_way, true))
        return false;
    succeeded = false;
    bool is_guarded = dump_guard_enter();
    own_thread_run_temporary(collect, settle, NULL, 0);
    bool collected = await_collection(meanwhile, !is_guarded);
    dump_guard_leave();
    return collected;
}
