/*
 * Where requests spend their time. docs/architecture.md has the design. All clients share the work
 * and get the same records, at the highest rate that any of them asks for.
 */
#include "agent/async/async_support.h"
#include "agent/collectors/collector.h"
#include "agent/core/callback_guard.h"
#include "agent/requests/allocation_sampling.h"
#include "agent/requests/blocked_threads.h"
#include "agent/requests/found_roots.h"
#include "agent/requests/gc_pauses.h"
#include "agent/requests/hosting_events.h"
#include "agent/requests/request_log.h"
#include "agent/requests/request_output.h"
#include "agent/requests/request_probes.h"
#include "agent/requests/request_rounds.h"
#include "agent/requests/request_tables.h"
#include "agent/requests/round_pacing.h"
#include "agent/requests/task_links.h"
#include "agent/sampling/sampler.h"
#include "shared/base/clock.h"
#include "shared/format/settings.h"

#define WRITE_INTERVAL_NS NS_PER_S

/* `stack` answers with what it has found by then. */
#define LISTING_PATIENCE_NS (2 * NS_PER_S)

enum { REQUESTS_A_ROUND = 8, REQUESTS_LISTED = 2000, CPU_SAMPLES_A_ROUND_DIVISOR = 2 };

static struct {
    client_set clients;    /* from the start until the stop */
    client_set unreleased; /* from the start until the release */
    client_set brief;      /* those of `top` and `stack` */
    client_set listing;    /* those of `stack`, which want one round and no more */
    uint64_t rates[MAX_CLIENTS];
    uint64_t started_at[MAX_CLIENTS];
    bool is_running;
    bool has_probes;
    bool has_events;
    bool has_adopted;
    const char *thread_failure;
    struct round_pacing pacing;
    uint64_t last_write;
} shared;

static bool wants_probes(const struct client *client)
{
    return settings_role(client->settings) == ROLE_PROBER &&
           !settings_find(client->settings, "no_probes").data;
}

static struct event_mask events_for(const struct client *client, struct span value)
{
    (void)value;
    return (struct event_mask){.low = wants_probes(client) ? COR_PRF_ENABLE_REJIT : 0,
                               .high = COR_PRF_HIGH_MONITOR_EVENT_PIPE};
}

static void set_rate(void)
{
    uint64_t highest = 0;
    FOR_EACH_CLIENT (client, shared.clients & ~shared.listing)
        highest = shared.rates[client->index] > highest ? shared.rates[client->index] : highest;
    round_pacing_set_rate(&shared.pacing, highest);
}

static void take_cpu_sample(struct client *client, const struct sample *sample,
                            struct sample_ids ids)
{
    if (client == client_from(shared.clients, 0))
        request_rounds_take_cpu_sample(sample, ids);
}

static void stop_sources(struct client *client)
{
    if (shared.has_probes)
        request_probes_stop(client);
    if (shared.has_events)
        hosting_events_stop();
    allocation_sampling_stop();
    shared.has_probes = shared.has_events = false;
}

/* Returns NULL, or why we cannot learn when requests begin and end. */
static const char *start_sources(struct client *client)
{
    if (shared.has_probes || shared.has_events)
        return NULL;
    const char *failure = wants_probes(client) ? request_probes_start() : NULL;
    shared.has_probes = wants_probes(client);
    if (failure) {
        client_note(client, failure);
        stop_sources(client);
    }
    if (shared.has_probes)
        return NULL;
    shared.has_events = hosting_events_start(client->is_attached);
    return shared.has_events ? NULL
                             : "--requests is off: the runtime would not start a session for "
                               "ASP.NET Core's events. It may have 64 already.";
}

/* The last client's callbacks may not have ended yet, and its tables are then still there. */
static const char *start_tables(void)
{
    if (shared.is_running)
        return NULL;
    if (shared.unreleased && !callback_guard_wait())
        return "--requests is off: the last recording is still being cleared away. Try again.";
    request_tables_free();
    shared.is_running = true;
    shared.has_adopted = false;
    shared.last_write = now_ns();
    shared.pacing = (struct round_pacing){0};
    shared.thread_failure = blocked_threads_start();
    return request_tables_start() ? NULL : "--requests is off: the process is out of memory.";
}

static const char *start(struct client *client, struct span value)
{
    bool lists = settings_find(client->settings, THREAD_DUMP_SETTING).data;
    if (clr_version < MEMORY_INFO_VERSION || async_support_has_failed())
        return "Requests are not followed: that needs .NET 8 or later, in a version that corscope "
               "knows.";
    const char *failure = start_tables();
    shared.unreleased |= client_bit(client);
    failure = failure || lists ? failure : start_sources(client);
    if (failure)
        return failure;
    uint64_t hz = settings_number(value);
    shared.rates[client->index] = hz && hz < MAX_WALL_HZ ? hz : MAX_WALL_HZ;
    shared.started_at[client->index] = now_ns();
    shared.clients |= client_bit(client);
    shared.listing |= lists ? client_bit(client) : 0;
    shared.brief |= lists || settings_find(client->settings, "brief").data ? client_bit(client) : 0;
    request_output_join(client);
    found_roots_start((struct search_plan){.adopts_activities = shared.has_probes ||
                                                                shared.clients == shared.listing,
                                           .follows_outermost = shared.clients != shared.brief});
    set_rate();
    requests_are_on = request_keys_are_wanted = true;
    failure = sampler_subscribe(
        client, (struct sampling_wish){.hz = (hz + 1) / CPU_SAMPLES_A_ROUND_DIVISOR},
        take_cpu_sample);
    if (lists)
        return NULL;
    if (failure)
        client_note(client, failure);
    if (shared.thread_failure)
        client_note(client, shared.thread_failure);
    if (shared.has_probes)
        record_write_fields(&client->out, RECORD_ASYNC_FACTS,
                            &(struct number_record){ASYNC_COUNTS_CALLS});
    return NULL;
}

static uint64_t poll(struct client *client)
{
    uint64_t now = now_ns();
    if (!async_is_ready || !requests_are_on)
        return requests_are_on ? now + 10 * NS_PER_MS : UINT64_MAX;
    if (!shared.has_adopted)
        request_rounds_adopt_blocked();
    shared.has_adopted = true;
    uint64_t next_search = found_roots_poll(now);
    if (shared.listing & client_bit(client))
        return next_search;
    struct round round = {.most = REQUESTS_A_ROUND};
    if (round_pacing_begin(&shared.pacing, &round)) {
        request_round_run(round);
        round_pacing_end(&shared.pacing);
    }
    uint64_t next_round = round_pacing_due(&shared.pacing);
    return next_round < next_search ? next_round : next_search;
}

static bool is_unfinished(const struct client *client)
{
    return (shared.listing & client_bit(client)) && async_is_ready &&
           !found_roots_have_searched() &&
           now_ns() < shared.started_at[client->index] + LISTING_PATIENCE_NS;
}

static void write(bool is_checkpoint)
{
    request_log_write(is_checkpoint);
    shared.last_write = now_ns();
}

/* Nothing will tell us when the open requests end, so they must not stay to look like hangs. */
static void give_up_events(void)
{
    hosting_events_stop();
    shared.has_events = false;
    callback_guard_wait();
    struct open_request *open;
    for (size_t i = 0, count = open_requests_list(&open); i < count; i++)
        open_requests_remove(open[i].key, &(struct open_request){0});
    requests_are_on = request_keys_are_wanted = false;
    FOR_EACH_CLIENT (client, shared.clients & ~shared.listing)
        client_note(client,
                    "Requests come too fast to count cheaply without probes. Add --requests.");
}

static void flush(struct client *client)
{
    if (shared.has_probes)
        request_probes_write_refusals(client, false);
    if (client != client_from(shared.clients & ~shared.listing, 0))
        return;
    if (now_ns() - shared.last_write >= WRITE_INTERVAL_NS)
        write(false);
    else
        request_log_drain();
    request_output_flush();
    task_links_refresh(true);
    if (shared.clients != shared.brief)
        allocation_sampling_review();
    else if (shared.has_events && hosting_events_cost_too_much())
        give_up_events();
}

static void checkpoint(struct client *client)
{
    (void)client;
    write(true);
}

/*
 * The last round gives the oldest requests a stack, even if no other round has chosen them. It
 * weighs next to nothing.
 */
static void finish(struct client *client)
{
    bool lists = shared.listing & client_bit(client);
    if (shared.clients == client_bit(client)) {
        requests_are_on = false;
        callback_guard_wait();
    }
    request_log_drain();
    if (async_is_ready)
        request_round_run((struct round){1, 1, lists ? REQUESTS_LISTED : REQUESTS_LISTED / 20});
    if (lists && !found_roots_have_searched())
        client_note(client,
                    "Some requests may be missing: the heap is too large to search in time.");
    write(true);
    if (shared.has_probes)
        request_probes_write_refusals(client, true);
}

static void stop(struct client *client)
{
    request_output_leave(client);
    shared.clients &= ~client_bit(client);
    shared.listing &= ~client_bit(client);
    shared.brief &= ~client_bit(client);
    set_rate();
    if (shared.clients == shared.listing)
        stop_sources(client);
    if (shared.clients || !shared.is_running)
        return;
    requests_are_on = request_keys_are_wanted = false;
    shared.is_running = false;
    blocked_threads_stop();
}

static void release(struct client *client)
{
    shared.unreleased &= ~client_bit(client);
    if (shared.unreleased)
        return;
    request_tables_free();
    request_probes_release();
}

static void hold(struct client *client, struct definition_table *definitions)
{
    (void)client;
    request_tables_hold(definitions);
    blocked_threads_hold(definitions);
}

const struct collector requests_collector = {
    .uses_events = true,
    .measures_time = true,
    .events_for = events_for,
    .add_callbacks = gc_pauses_add_callbacks,
    .take_event = allocation_sampling_take,
    .start = start,
    .poll = poll,
    .is_unfinished = is_unfinished,
    .flush = flush,
    .checkpoint = checkpoint,
    .finish = finish,
    .stop = stop,
    .release = release,
    .hold = hold,
};
