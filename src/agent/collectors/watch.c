/* Single calls of the chosen methods, or passes of a line, with their values. */
#include "agent/collectors/collector.h"
#include "agent/collectors/watch/condition_eval.h"
#include "agent/collectors/watch/hits.h"
#include "agent/collectors/watch/latencies.h"
#include "agent/collectors/watch/layout_requests.h"
#include "agent/collectors/watch/operations.h"
#include "agent/collectors/watch/probe_thread.h"
#include "agent/collectors/watch/probes.h"
#include "agent/collectors/watch/site_table.h"
#include "agent/core/channel.h"
#include "agent/probes/method_filter.h"
#include "agent/probes/refusals.h"
#include "agent/probes/rejit.h"
#include "agent/probes/unreached.h"
#include "shared/base/clock.h"
#include "shared/format/settings.h"

#include <inttypes.h>
#include <stdio.h>

#define WAITING " It will be probed if it loads."

static uint32_t last_generation;
static struct {
    struct buffer setting; /* the request points into it */
    bool is_hopeless;
    bool has_finished;
    bool has_reported;
    uint32_t sites_reported;
    size_t refusals_reported;
    uint64_t interval_start;
} watch;

static uint32_t count_probes(const struct site **first)
{
    uint32_t probes = 0;
    for (uint32_t i = site_table_count(); i-- > 0;) {
        const struct site *site = watching.sites[i];
        if (site->kind != SITE_STEP && !refusals_have(site->module, site->method)) {
            probes++;
            *first = site;
        }
    }
    return probes;
}

/* Returns whether a module that loads later could help. */
static bool note_unmatched(const char *sequel)
{
    const struct watch_request *request = &watching.request;
    if (site_table_count() || refusals_count())
        return false;
    if (!request->line)
        return method_filter_note_unmatched(sequel);
    struct buffer note = {0};
    if (site_table_found_file())
        buffer_add_format(&note,
                          "%s has no code on line %" PRIu64
                          ". Check that it is the version that was built.",
                          request->target, request->line);
    else
        buffer_add_format(
            &note, "No loaded assembly has a portable PDB, beside or inside it, that lists %s.%s",
            request->target, sequel);
    client_note(probing_client, buffer_text(&note));
    buffer_free(&note);
    return !site_table_found_file();
}

static void write_probes(void)
{
    if (watch.has_reported && watch.sites_reported == site_table_count() &&
        watch.refusals_reported == refusals_count())
        return;
    watch.has_reported = true;
    watch.sites_reported = site_table_count();
    watch.refusals_reported = refusals_count();
    const struct site *first = NULL;
    size_t record = record_begin(&channel_out, RECORD_PROBES);
    buffer_add_uleb(&channel_out, count_probes(&first));
    buffer_add_block(&channel_out, first ? buffer_span(&first->name) : (struct span){0});
    for (uint32_t i = 0; i < site_table_count(); i++) {
        if (watching.sites[i]->may_miss_calls)
            buffer_add_block(&probing_client->out, buffer_span(&watching.sites[i]->name));
    }
    record_end(&probing_client->out, record);
}

static void write_latencies(uint64_t now)
{
    size_t record = record_begin(&channel_out, RECORD_LATENCIES);
    buffer_add_uleb(&channel_out, now);
    buffer_add_uleb(&channel_out, now - watch.interval_start);
    for (uint32_t i = 0; i < site_table_count(); i++)
        latencies_take(watching.sites[i]->latencies, buffer_span(&watching.sites[i]->name),
                       &probing_client->out);
    record_end(&probing_client->out, record);
    watch.interval_start = now;
}

static uint64_t poll_watch(struct client *client)
{
    (void)client;
    if (watch.is_hopeless || !watching.request.only_stats)
        return watch.is_hopeless ? COLLECTOR_DONE : UINT64_MAX;
    if (now_ns() - watch.interval_start >= NS_PER_S)
        write_latencies(now_ns());
    return watch.interval_start + NS_PER_S;
}

static void flush(struct client *client)
{
    (void)client;
    refusals_write(watch.has_finished);
    site_table_write_notes();
    write_probes();
    probe_condition_write_fault();
    hits_flush(watch.has_finished);
}

static void finish(struct client *client)
{
    (void)client;
    watching.generation = 0;
    watch.has_finished = true;
    if (watching.request.only_stats && site_table_count())
        write_latencies(now_ns());
    if (!probing_client->is_attached)
        note_unmatched("");
    char note[80];
    snprintf(note, sizeof(note), "%zu async calls had not completed.", operations_count());
    if (operations_count())
        client_note(probing_client, note);
}

static const char *start(struct client *client, struct span value)
{
    if (probing_client)
        return "No probe is in: another client is probing the process.";
    probing_client = client;
    struct watch_request *request = &watching.request;
    settings_bytes(value, &watch.setting);
    size_t place;
    watching.condition.node_count = watching.condition.operand_count = 0;
    if (!watch_request_read(request, buffer_span(&watch.setting)) || !layout_cache_start() ||
        !layout_requests_start() || !probe_threads_start() ||
        !method_filter_start((struct span){(const uint8_t *)request->target,
                                           request->line ? 0 : strlen(request->target) + 1}) ||
        (*request->condition &&
         condition_parse(&watching.condition, span_of_string(request->condition), &place)))
        return "Nothing is watched: " OUT_OF_MEMORY ".";
    hits_start();
    watching.generation = ++last_generation;
    const char *failure = site_table_start();
    watch.interval_start = now_ns();
    const struct site *first;
    if (!failure && probing_client->is_attached && !count_probes(&first))
        watch.is_hopeless = !note_unmatched(WAITING);
    flush(client);
    return failure;
}

static void stop(struct client *client)
{
    if (probing_client != client)
        return;
    watching.generation = 0;
    rejit_stop();
}

static void release(struct client *client)
{
    if (probing_client != client)
        return;
    probing_client = NULL;
    layout_requests_stop();
    operations_clear();
    site_table_clear();
    layout_cache_stop();
    hits_stop();
    probe_condition_clear();
    method_filter_stop();
    refusals_clear();
    buffer_free(&watch.setting);
    memset(&watch, 0, sizeof(watch));
}

static ICorProfilerCallbackVtbl next;

/* This comes after the module has loaded, when it had no lines, and before its code can run. */
static HRESULT symbols_updated(ICorProfilerCallback *self, ModuleID module)
{
    HRESULT status = next.ModuleInMemorySymbolsUpdated(self, module);
    IN_SESSION_IF(watching.generation && watching.request.line, rejit_module_loaded(module));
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
