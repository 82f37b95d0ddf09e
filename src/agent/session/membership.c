#include "agent/session/membership.h"

#include "agent/async/async_support.h"
#include "agent/collectors/callback_log.h"
#include "agent/collectors/collectors.h"
#include "agent/core/callback_guard.h"
#include "agent/core/channel.h"
#include "agent/core/heap_gate.h"
#include "agent/core/main_slot.h"
#include "agent/core/process.h"
#include "agent/core/session_state.h"
#include "agent/core/threads.h"
#include "agent/events/events.h"
#include "agent/footprint/memory_sizes.h"
#include "agent/sampling/sampler.h"
#include "agent/session/event_mask.h"
#include "agent/session/parts.h"
#include "agent/session/request_listening.h"
#include "agent/session/session.h"
#include "agent/symbols/catch_up.h"
#include "agent/symbols/runtime_code.h"
#include "shared/format/settings.h"

static client_set recording;
static client_set departed;
static client_set unreleased;   /* those of them whose collectors still hold memory */
static bool lacks_earlier_code; /* which was loaded before the session began */

/* For each client that has left, the callbacks that were running when its collectors stopped. */
static callback_guard_pending callbacks_pending[MAX_CLIENTS];

client_set membership_recording(void)
{
    return recording;
}

/* This does not wait for the client's queue, since another client may need what it releases. */
static bool is_released(struct client *client)
{
    if (!(unreleased & client_bit(client)))
        return true;
    /* What its last callbacks have queued must not reach the next client in this slot. */
    if (!callback_guard_poll(&callbacks_pending[client->index]) ||
        (recording && !events_drain(true)))
        return false;
    collectors_release(client_bit(client));
    if (recording)
        sampler_release();
    unreleased &= ~client_bit(client);
    return true;
}

void membership_free_departed(void)
{
    FOR_EACH_CLIENT (client, departed) {
        if (!is_released(client) || !channel_is_closed(client))
            continue;
        client_free(client);
        departed &= ~client_bit(client);
    }
    if (recording && !unreleased)
        events_stop_if_unused();
}

static void depart(client_set set)
{
    channel_send();
    FOR_EACH_CLIENT (client, set) {
        channel_end(client);
        callbacks_pending[client->index] = CALLBACK_GUARD_ALL;
    }
    async_support_forget(set);
    departed |= set;
    unreleased |= set;
}

/* Turns off whatever the remaining clients do not need. */
static void disable_unneeded_events(client_set gone)
{
    event_mask_apply_exceptions(recording, true);
    event_pipe_close(gone);
    if (!recording)
        request_listening_stop();
    event_mask_apply(recording);
}

/* During an exit other threads still compile and get signals, so we free nothing then. */
static void close_session_if_empty(void)
{
    if (recording)
        return;
    if (!session_is_exiting())
        session_close();
    channel_await_closing();
    session_end();
}

static void refuse(struct client *client, const char *reason)
{
    buffer_truncate(&client->out, 0);
    record_write(&client->out, RECORD_REFUSAL, span_of_string(reason));
    depart(client_bit(client));
}

void membership_give_up(struct client *client, const char *reason)
{
    recording &= ~client_bit(client);
    collectors_stop(client_bit(client));
    collectors_unsubscribe(client_bit(client));
    disable_unneeded_events(client_bit(client));
    refuse(client, reason);
    close_session_if_empty();
}

static void catch_up(const struct client *client)
{
    /* `memory` takes no stacks, so it need not wait for this. */
    if (settings_find(client->settings, MEMORY_MAP_SETTING).data)
        return;
    if (lacks_earlier_code)
        catch_up_on_code(session_is_recording);
    lacks_earlier_code = false;
    /* We skip this for `stack`, whose target may be stuck with the runtime's thread lock held. */
    if (session_is_recording() && !settings_find(client->settings, THREAD_DUMP_SETTING).data)
        event_mask_catch_up();
}

bool membership_join(struct client *client)
{
    bool is_first = !recording;
    const char *failure = is_first ? session_open() : NULL;
    if (failure) {
        refuse(client, failure);
        channel_await_closing();
        return false;
    }
    if (is_first) {
        lacks_earlier_code = client->is_attached;
        runtime_code_set_modules_missing(client->is_attached);
    }
    failure = event_mask_apply(recording | client_bit(client));
    if (failure) {
        membership_give_up(client, failure);
        return false;
    }
    if (client->is_attached)
        catch_up(client);
    else
        heap_gate_confirm();
    threads_scan();
    parts_start(client);
    process_write_identity(client, process_read_clocks());
    memory_sizes_write(client_bit(client));
    /* We flush first, so that the new client gets no events from before it joined. */
    if (!is_first) {
        collectors_checkpoint(recording);
        session_flush(recording);
    }
    recording |= client_bit(client);
    async_support_report(recording);
    collectors_start(client);
    event_mask_apply_exceptions(recording, client->is_attached);
    return true;
}

static void return_main_slot(struct client *client)
{
    if (!main_slot_return())
        client_note(client, "Background GC is still off: the runtime has not let the agent go.");
    callback_log_write_remembered(client);
}

void membership_leave(client_set leaving)
{
    bool is_exiting = session_is_exiting();
    memory_sizes_write(leaving);
    collectors_stop(leaving);
    session_flush(recording);
    collectors_unsubscribe(leaving);
    recording &= ~leaving;
    struct process_clocks clocks = process_read_clocks();
    FOR_EACH_CLIENT (client, leaving)
        process_write_progress(client, clocks);
    channel_send();
    if (!is_exiting)
        disable_unneeded_events(leaving);
    FOR_EACH_CLIENT (client, leaving) {
        if (!is_exiting && main_slot_is_held())
            return_main_slot(client);
        process_write_end(client, session_is_exiting() ? END_PROCESS_EXIT : END_RECORDING_STOPPED);
    }
    depart(leaving);
    close_session_if_empty();
}
