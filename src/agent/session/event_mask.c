#include "agent/session/event_mask.h"

#include "agent/collectors/collectors.h"
#include "agent/collectors/exception_guard.h"
#include "agent/core/heap_gate.h"
#include "agent/core/main_slot.h"
#include "agent/core/runtime_activity.h"
#include "agent/core/session_state.h"
#include "agent/events/events.h"
#include "agent/events/request_ends.h"
#include "agent/session/session.h"
#include "agent/symbols/catch_up.h"

static bool needs_thread_listing;

static struct event_mask wanted_by(const struct client *client)
{
    struct event_mask mask = collectors_events(client);
    mask.low |= COR_PRF_MONITOR_MODULE_LOADS | COR_PRF_MONITOR_JIT_COMPILATION |
                COR_PRF_MONITOR_THREADS | COR_PRF_MONITOR_SUSPENDS;
    mask.high |=
        COR_PRF_HIGH_MONITOR_DYNAMIC_FUNCTION_UNLOADS | COR_PRF_HIGH_IN_MEMORY_SYMBOLS_UPDATED;
    if (request_ends_are_on)
        mask.high |= COR_PRF_HIGH_MONITOR_EVENT_PIPE;
    if (client->is_attached) {
        /* An agent that has been there from the start may turn cache searches on at any time. */
        mask.low &= COR_PRF_ALLOWABLE_AFTER_ATTACH |
                    (agent_was_attached ? 0 : COR_PRF_MONITOR_CACHE_SEARCHES);
        mask.high &= COR_PRF_HIGH_ALLOWABLE_AFTER_ATTACH;
    }
    return mask;
}

static struct event_mask wanted_by_any(client_set set)
{
    struct event_mask mask = {0};
    FOR_EACH_CLIENT (client, set)
        event_mask_add(&mask, wanted_by(client));
    return mask;
}

const char *event_mask_apply(client_set set)
{
    uint32_t low = 0;
    uint32_t high = 0;
    if (main_slot_is_returned() || FAILED(CLR(GetEventMask2, &low, &high)))
        return OUT_OF_RESOURCES;
    struct event_mask mask = wanted_by_any(set);
    uint32_t added = mask.low & ~low;
    if ((mask.low ^ low) & COR_PRF_MONITOR_SUSPENDS) {
        heap_gate_reset();
        runtime_activity_reset();
    }
    if (added & COR_PRF_MONITOR_THREADS)
        needs_thread_listing = true;
    /* The runtime refuses the whole change if it would clear a flag that can never be cleared. */
    uint32_t kept = low & (COR_PRF_MONITOR_IMMUTABLE | (set ? COR_PRF_MONITOR_EXCEPTIONS : 0));
    HRESULT status = CLR(SetEventMask2, (mask.low & ~COR_PRF_MONITOR_EXCEPTIONS) | kept,
                         mask.high | (high & COR_PRF_HIGH_MONITOR_IMMUTABLE));
    if (status == CORPROF_E_REJIT_NOT_ENABLED)
        return "it allows no probes. Restart it without DOTNET_ProfApi_RejitOnAttach=0";
    return SUCCEEDED(status) ? NULL : OUT_OF_RESOURCES;
}

void event_mask_apply_exceptions(client_set set, bool process_is_running)
{
    if (events_ready && (wanted_by_any(set).low & COR_PRF_MONITOR_EXCEPTIONS))
        exception_guard_turn_callbacks_on(process_is_running);
    else
        exception_guard_turn_callbacks_off();
}

void event_mask_catch_up(void)
{
    if (needs_thread_listing)
        catch_up_on_threads();
    needs_thread_listing = false;
}
