#include "agent/session/agent_thread.h"

#include "agent/collectors/collectors.h"
#include "agent/core/channel.h"
#include "agent/core/main_slot.h"
#include "agent/core/own_thread.h"
#include "agent/core/session_state.h"
#include "agent/core/threads.h"
#include "agent/events/events.h"
#include "agent/session/control.h"
#include "agent/session/membership.h"
#include "agent/session/parts.h"
#include "agent/session/request_listening.h"
#include "agent/session/session.h"
#include "agent/unwind/libraries.h"
#include "shared/base/clock.h"
#include "shared/format/settings.h"

/*
 * Waking up costs more than the work that follows. So the thread wakes only to flush, except for a
 * while after a scan has found urgent work.
 */
#define SCAN_INTERVAL_NS (34 * NS_PER_MS)
#define ALERT_NS (2 * NS_PER_S)
#define FLUSH_INTERVAL_NS (100 * NS_PER_MS)

/*
 * The first samples show us which precompiled methods resume async code. Until we have read them,
 * the samples after them lack their async callers. So we flush sooner at first.
 */
#define FIRST_FLUSH_INTERVAL_NS (10 * NS_PER_MS)

enum { FIRST_CALL_TIMEOUT_MS = 2000 };

static uint64_t earlier_of(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* Returns when a collector next wants to be polled. */
static uint64_t poll_collectors(void)
{
    uint64_t next = UINT64_MAX;
    FOR_EACH_CLIENT (client, membership_recording()) {
        uint64_t wanted = collectors_poll(client);
        if (wanted == COLLECTOR_DONE)
            membership_leave(client_bit(client));
        else
            next = earlier_of(next, wanted);
    }
    return next;
}

/* Returns true if it found threads that were not being sampled, or events at risk of being lost. */
static bool scan(void)
{
    bool pressing = events_are_pressing();
    events_drain(false);
    libraries_refresh();
    return threads_scan() || pressing;
}

static void dismiss_unwanted(void)
{
    client_set unwanted = 0;
    FOR_EACH_CLIENT (client, membership_recording())
        unwanted |= channel_is_wanted(client) ? 0 : client_bit(client);
    if (unwanted)
        membership_leave(unwanted);
}

static void flush_on_time(void)
{
    client_set recording = membership_recording();
    parts_before_flush(recording);
    session_flush(recording);
    channel_send();
    if (parts_after_flush(recording) || session_needs_sweep())
        session_sweep();
    request_listening_review(recording);
    membership_free_departed();
}

static void record_while_wanted(void)
{
    uint64_t flush_interval = FIRST_FLUSH_INTERVAL_NS;
    uint64_t next_flush = now_ns() + flush_interval;
    uint64_t next_scan = next_flush;
    uint64_t alert_until = now_ns() + ALERT_NS;
    for (uint64_t next_poll; next_poll = poll_collectors(), membership_recording();) {
        uint64_t request =
            session_sleep(earlier_of(earlier_of(next_poll, next_scan), channel_send_queued()));
        if (!session_is_recording()) {
            membership_leave(membership_recording());
            return;
        }
        if (request) {
            session_flush(membership_recording());
            channel_send();
            session_flush_is_done(request);
        }
        /* We do work that is nearly due now, which saves a wake-up. */
        uint64_t now = now_ns();
        uint64_t soon = now + SCAN_INTERVAL_NS / 2;
        if (soon < next_scan)
            continue;
        if (scan())
            alert_until = now + ALERT_NS;
        dismiss_unwanted();
        if (soon >= next_flush && membership_recording()) {
            flush_interval = earlier_of(flush_interval * 3 / 2, FLUSH_INTERVAL_NS);
            next_flush = now + flush_interval;
            flush_on_time();
            control_serve(0);
        }
        next_scan =
            now < alert_until ? now + earlier_of(SCAN_INTERVAL_NS, flush_interval) : next_flush;
    }
}

static void serve_forever(void)
{
    channel_send();
    for (;;) {
        record_while_wanted();
        if (session_is_exiting())
            return;
        channel_await_closing();
        membership_free_departed();
        if (!control_is_listening())
            return;
        control_serve(-1);
    }
}

/* An agent that walks the heap has one client. */
static void serve_only_client(void)
{
    channel_send();
    record_while_wanted();
    control_close();
    channel_await_closing();
}

/* While we hold the main slot the process has no background GC, so we serve one CLI at most. */
static void serve_once(void)
{
    uint64_t deadline = now_ns() + FIRST_CALL_TIMEOUT_MS * NS_PER_MS;
    while (!membership_recording() && now_ns() < deadline)
        control_serve((int)((deadline - now_ns()) / NS_PER_MS % FIRST_CALL_TIMEOUT_MS) + 1);
    serve_only_client();
    if (main_slot_is_held())
        main_slot_return();
}

bool agent_thread_start_after_attach(void)
{
    return own_thread_start(main_slot_is_held() ? serve_once : serve_forever);
}

static bool open_channel(struct client *client)
{
    const char *settings = client->settings;
    if (settings_find(settings, "socket").data)
        return channel_connect(client, settings_find(settings, "socket"));
    const char *folder = getenv(AGENT_FOLDER_VARIABLE);
    struct retention keep = {settings_number(settings_find(settings, "keep_count")),
                             settings_number(settings_find(settings, "keep_bytes")),
                             settings_number(settings_find(settings, "keep_ms")) * NS_PER_MS};
    return folder && channel_write_to(client, folder, keep);
}

bool agent_thread_start_at_launch(const char *settings, enum agent_role role)
{
    struct client *client = client_new(settings, false);
    if (!client || !open_channel(client))
        return false;
    record_write(&client->out, RECORD_TOKEN, settings_find(settings, "token"));
    channel_send();
    if (!membership_join(client))
        return false;
    control_listen_as(role);
    if (own_thread_start(role == ROLE_HEAP_WALKER ? serve_only_client : serve_forever))
        return true;
    control_close();
    membership_give_up(client, OUT_OF_RESOURCES);
    return false;
}
