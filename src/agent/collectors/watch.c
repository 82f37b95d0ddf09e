/* Shows single calls of the selected methods, or passes of a line, with their values. */
#include "agent/collectors/collector.h"
#include "agent/collectors/watch/latencies.h"
#include "agent/collectors/watch/layout_requests.h"
#include "agent/collectors/watch/probe_thread.h"
#include "agent/collectors/watch/watcher.h"
#include "agent/core/callback_guard.h"
#include "agent/probes/unreached.h"
#include "shared/base/clock.h"
#include "shared/format/settings.h"

#include <inttypes.h>
#include <stdio.h>

#define WAITING " It will be probed if it loads."

/* The layout cache loads until the last of these clients stops, and is freed with the last one. */
static client_set not_stopped;
static client_set not_released;

static uint32_t count_probes(const struct site_table *sites, const struct site **first)
{
    uint32_t probes = 0;
    for (uint32_t i = sites->count; i-- > 0;) {
        const struct site *site = sites->each[i];
        if (site->kind != SITE_STEP &&
            !refusals_have(&sites->refusals, site->module, site->method)) {
            probes++;
            *first = site;
        }
    }
    return probes;
}

/* Returns whether a module that loads later could still match. */
static bool note_unmatched(struct client *client, const char *suffix)
{
    const struct watch_request *request = &watchers[client->index].request;
    struct site_table *sites = &watchers[client->index].sites;
    if (sites->count || refusals_count(&sites->refusals))
        return false;
    if (!request->line)
        return method_filter_note_unmatched(&sites->filter, client, suffix);
    struct buffer note = {0};
    if (sites->found_file)
        buffer_add_format(&note,
                          "%s has no code on line %" PRIu64
                          ". Check that it is the version that was built.",
                          request->target, request->line);
    else
        buffer_add_format(
            &note, "No loaded assembly has a portable PDB, beside or inside it, that lists %s.%s",
            request->target, suffix);
    client_note(client, buffer_text(&note));
    buffer_free(&note);
    return !sites->found_file;
}

static void write_probes(struct watcher *watcher, struct buffer *out)
{
    const struct site_table *sites = &watcher->sites;
    if (watcher->has_reported && watcher->sites_reported == sites->count &&
        watcher->refusals_reported == refusals_count(&sites->refusals))
        return;
    watcher->has_reported = true;
    watcher->sites_reported = sites->count;
    watcher->refusals_reported = refusals_count(&sites->refusals);
    const struct site *first = NULL;
    struct probes_record head = {.count = count_probes(sites, &first)};
    head.first_name = first ? buffer_span(&first->name) : (struct span){0};
    struct record_batch lower_bounds = {.kind = RECORD_PROBES};
    for (uint32_t i = 0; i < sites->count; i++) {
        if (sites->each[i]->may_miss_calls)
            record_batch_add(&lower_bounds,
                             &(struct bytes_record){buffer_span(&sites->each[i]->name)});
    }
    record_batch_write(&lower_bounds, &head, out);
    record_batch_free(&lower_bounds);
}

static void write_latencies(struct watcher *watcher, struct buffer *out)
{
    const struct site_table *sites = &watcher->sites;
    uint64_t now = now_ns();
    struct record_batch methods = {.kind = RECORD_LATENCIES};
    for (uint32_t i = 0; i < sites->count; i++)
        latencies_take(sites->each[i]->latencies, buffer_span(&sites->each[i]->name), &methods);
    record_batch_write(&methods, &(struct latencies_record){now, now - watcher->interval_start},
                       out);
    record_batch_free(&methods);
    watcher->interval_start = now;
}

static uint64_t poll_watch(struct client *client)
{
    struct watcher *watcher = &watchers[client->index];
    if (watcher->has_nothing_to_probe || !watcher->request.only_stats)
        return watcher->has_nothing_to_probe ? COLLECTOR_DONE : UINT64_MAX;
    if (now_ns() - watcher->interval_start >= NS_PER_S)
        write_latencies(watcher, &client->out);
    return watcher->interval_start + NS_PER_S;
}

static void flush(struct client *client)
{
    struct watcher *watcher = &watchers[client->index];
    refusals_write(&watcher->sites.refusals, client, watcher->has_finished);
    site_table_write_notes(&watcher->sites, client);
    write_probes(watcher, &client->out);
    condition_fault_write(&watcher->fault, client);
    hits_flush(&watcher->hits, client, watcher->has_finished);
}

static void finish(struct client *client)
{
    struct watcher *watcher = &watchers[client->index];
    watcher->generation = 0;
    watcher->has_finished = true;
    if (watcher->request.only_stats && watcher->sites.count)
        write_latencies(watcher, &client->out);
    if (!client->is_attached)
        note_unmatched(client, "");
    size_t incomplete = operations_count(&watcher->operations);
    char note[80];
    snprintf(note, sizeof(note), "%zu async calls had not completed.", incomplete);
    if (incomplete)
        client_note(client, note);
}

static bool start_shared_parts(const struct client *client)
{
    not_released |= client_bit(client);
    if (!not_stopped && !(probe_threads_start() && layout_cache_start() && layout_requests_start()))
        return false;
    not_stopped |= client_bit(client);
    return true;
}

static bool read_request(struct watcher *watcher, struct span value)
{
    struct watch_request *request = &watcher->request;
    settings_bytes(value, &watcher->setting);
    size_t place;
    return watch_request_read(request, buffer_span(&watcher->setting)) &&
           method_filter_parse(&watcher->sites.filter,
                               (struct span){(const uint8_t *)request->target,
                                             request->line ? 0 : strlen(request->target) + 1},
                               &watcher->sites.refusals) &&
           !(*request->condition &&
             condition_parse(&watcher->condition, span_of_string(request->condition), &place));
}

static const char *start(struct client *client, struct span value)
{
    static uint32_t starts;
    struct watcher *watcher = &watchers[client->index];
    if (!read_request(watcher, value) || !start_shared_parts(client))
        return "Nothing is watched: " OUT_OF_MEMORY ".";
    watcher->id = ++starts * MAX_CLIENTS + client->index;
    hits_start(&watcher->hits, watcher->id);
    watcher->generation = watcher->id;
    const char *failure = site_table_start(watcher, client);
    watcher->interval_start = now_ns();
    const struct site *first;
    if (!failure && client->is_attached && !count_probes(&watcher->sites, &first))
        watcher->has_nothing_to_probe = !note_unmatched(client, WAITING);
    flush(client);
    return failure;
}

static void stop(struct client *client)
{
    struct watcher *watcher = &watchers[client->index];
    watcher->generation = 0;
    not_stopped &= ~client_bit(client);
    if (!not_stopped) {
        layout_requests_stop();
        layout_cache_stop();
    }
    rejit_stop(&watcher->sites.prober, client);
}

static void release(struct client *client)
{
    struct watcher *watcher = &watchers[client->index];
    operations_free(&watcher->operations);
    site_table_free(&watcher->sites);
    hits_free(&watcher->hits);
    buffer_free(&watcher->fault.text);
    buffer_free(&watcher->setting);
    memset(watcher, 0, sizeof(*watcher));
    not_released &= ~client_bit(client);
    if (!not_released) {
        /* A probe that was still running may have made a request since the stop. */
        layout_requests_stop();
        layout_cache_free();
    }
}

static ICorProfilerCallbackVtbl next;

/* The module had no lines when it loaded. The runtime calls this before its code can run. */
static HRESULT symbols_updated(ICorProfilerCallback *self, ModuleID module)
{
    HRESULT status = next.ModuleInMemorySymbolsUpdated(self, module);
    rejit_pdb_loaded(module);
    return status;
}

static HRESULT module_unloading(ICorProfilerCallback *self, ModuleID module)
{
    IN_SESSION(layout_cache_module_unloading());
    return next.ModuleUnloadStarted(self, module);
}

static HRESULT suspension_ending(ICorProfilerCallback *self)
{
    operations_may_have_moved();
    return next.RuntimeResumeStarted(self);
}

static void add_callbacks(ICorProfilerCallbackVtbl *vtbl)
{
    next = *vtbl;
    vtbl->ModuleInMemorySymbolsUpdated = symbols_updated;
    vtbl->ModuleUnloadStarted = module_unloading;
    vtbl->RuntimeResumeStarted = suspension_ending;
}

const struct collector watch_collector = {
    .uses_events = true,
    .events = {.low = COR_PRF_ENABLE_REJIT | UNREACHED_EVENTS | COR_PRF_MONITOR_SUSPENDS},
    .add_callbacks = add_callbacks,
    .start = start,
    .poll = poll_watch,
    .stop = stop,
    .finish = finish,
    .flush = flush,
    .release = release,
};
