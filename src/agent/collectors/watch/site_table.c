#include "agent/collectors/watch/site_table.h"

#include "agent/collectors/watch/fsharp_tasks.h"
#include "agent/collectors/watch/latencies.h"
#include "agent/collectors/watch/lines.h"
#include "agent/collectors/watch/probes.h"
#include "agent/collectors/watch/site_il.h"
#include "agent/core/channel.h"
#include "agent/probes/method_filter.h"
#include "agent/probes/refusals.h"
#include "agent/probes/rejit.h"
#include "agent/probes/unreached.h"
#include "shared/image/state_machine.h"

#include <pthread.h>
#include <stdlib.h>

enum { MAX_NOTES_SIZE = 2000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic uint32_t count;
static atomic_bool found_file;
static atomic_bool wants_shared_step;
static struct idmap by_method;
static struct idmap latencies_by_name;
static struct buffer notes;

/* Overloads share their figures, and so do an async method and its step. */
static struct latencies *latencies_for(struct span name)
{
    uint64_t key = hash_bytes(0, name.data, name.size) | 1;
    struct latencies *latencies = idmap_get_pointer(&latencies_by_name, key);
    if (!latencies && (latencies = calloc(1, sizeof(*latencies))) &&
        !idmap_put_pointer(&latencies_by_name, key, latencies)) {
        free(latencies);
        return NULL;
    }
    return latencies;
}

static bool returns_task(const struct site *site)
{
    struct metadata_type type = metadata_any_type(
        &site->module->metadata,
        signature_look_at(buffer_span(&site->variables[VARIABLE_RESULT].type)).token);
    return span_is(type.namespace, "System.Threading.Tasks") &&
           (span_is(type.name, "Task") || span_is(type.name, "Task`1") ||
            span_starts_with(type.name, "ValueTask"));
}

static void add_notes(const struct site *site)
{
    size_t size = notes.size;
    if (size > MAX_NOTES_SIZE)
        return;
    if (site->kind == SITE_METHOD && !site->can_suspend && returns_task(site))
        buffer_add_format(&notes,
                          "%s returns a task without awaiting it, so its duration ends at the "
                          "return. Watch the async method that it calls for the whole operation.",
                          buffer_text(&site->name));
    if (site->kind == SITE_LINE && site->line != watching.request.line)
        buffer_add_format(&notes, "No statement starts on that line, so the probe is on line %u.",
                          site->line);
    if (notes.size > size)
        buffer_add_byte(&notes, 0);
}

/* Takes ownership. */
static bool add(struct site *site, struct method_list *list)
{
    uint64_t key = method_key(site->module, site->method);
    pthread_mutex_lock(&lock);
    bool is_new = !idmap_get(&by_method, key);
    bool has_room = count < MAX_SITES;
    site->latencies =
        watching.request.only_stats && has_room ? latencies_for(buffer_span(&site->name)) : NULL;
    bool added = is_new && has_room && (site->latencies || !watching.request.only_stats) &&
                 idmap_put_pointer(&by_method, key, site);
    if (added) {
        site->cookie = probe_cookie(site, count);
        watching.sites[count] = site;
        count++;
        add_notes(site);
    }
    pthread_mutex_unlock(&lock);
    if (added)
        rejit_want(list, site->module, site->method);
    else if (is_new)
        refusals_add(site->module, site->method,
                     has_room ? OUT_OF_MEMORY
                              : "too many are watched already. Use a narrower pattern");
    if (!added)
        site_free(site);
    return added;
}

/* `line` and `stub` are NULL for a whole method. NULL, after refusing it, if it cannot be watched.
 */
static struct site *make(const struct module *module, mdMethodDef method,
                         const struct found_line *line, const struct site *stub)
{
    if (!rejit_can(module, method, !line))
        return NULL;
    struct rewriter rewriter;
    rewriter_open(&rewriter, module, method);
    struct site *site = line   ? site_of_line(&rewriter, line)
                        : stub ? site_of_step(&rewriter, stub)
                               : site_of_method(&rewriter);
    rewriter_close(&rewriter);
    if (!rewriter.failure)
        return site;
    refusals_add(module, method, rewriter.failure);
    site_free(site);
    return NULL;
}

static void place_shared_step(const struct module *module, struct method_list *list)
{
    mdMethodDef method = module->collectible ? 0 : fsharp_task_step(module);
    if (!method)
        return;
    struct rewriter rewriter;
    rewriter_open(&rewriter, module, method);
    struct site *site = site_of_shared_step(&rewriter);
    rewriter_close(&rewriter);
    if (rewriter.failure) {
        refusals_add(module, method, rewriter.failure);
        site_free(site);
    } else {
        add(site, list);
    }
}

static void visit_for_shared_step(struct module *module, void *list)
{
    place_shared_step(module, list);
}

/* The step goes first, so that no operation can start that it would not complete. */
static void place(struct site *site, struct method_list *list)
{
    if (!site)
        return;
    bool is_async = site->kind == SITE_ASYNC && !site->task_starts.size;
    struct site *step =
        is_async ? make(site->module, site_step_of(site->module, site->method), NULL, site) : NULL;
    struct buffer why = {0};
    bool sound = !is_async || step;
    if (sound && !site_bind(site, step, &watching.condition, &why)) {
        refusals_add(site->module, site->method, buffer_text(&why));
        site_free(step);
        sound = false;
    }
    buffer_free(&why);
    if (sound && site->task_starts.size && !atomic_exchange(&wants_shared_step, true))
        modules_each(visit_for_shared_step, list);
    if (sound && (!step || add(step, list)))
        add(site, list);
    else
        site_free(site);
}

static void place_line(const struct found_line *line, void *list)
{
    place(make(line->module, line->method, line, NULL), list);
}

static void choose(const struct module *module, struct method_list *list)
{
    const struct watch_request *request = &watching.request;
    if (request->line) {
        found_file |=
            lines_find(module, request->target, (uint32_t)request->line, place_line, list);
        return;
    }
    if (wants_shared_step)
        place_shared_step(module, list);
    const struct metadata *metadata = &module->metadata;
    struct buffer name = {0};
    for (uint32_t row = 1; row <= metadata->tables[TABLE_METHOD_DEF].count; row++) {
        mdMethodDef method = TABLE_METHOD_DEF << 24 | row;
        if (method_filter_has(module, method, &name) &&
            !type_is_state_machine(metadata, metadata_method_owner(metadata, method)))
            place(make(module, method, NULL, NULL), list);
    }
    buffer_free(&name);
}

static struct site *site_at(const struct module *module, mdMethodDef method)
{
    pthread_mutex_lock(&lock);
    struct site *site = idmap_get_pointer(&by_method, method_key(module, method));
    pthread_mutex_unlock(&lock);
    return site;
}

static bool plan(struct rewriter *rewriter)
{
    const struct site *site = site_at(rewriter->module, rewriter->token);
    if (site)
        site_plan(site, rewriter);
    return site;
}

const char *site_table_start(void)
{
    static const struct prober prober = {choose, plan};
    struct buffer probed = {0};
    const char *failure = rejit_start(&prober, &probed);
    struct probed_method *methods = (void *)probed.data;
    size_t probed_count = probed.size / sizeof(*methods);
    for (struct probed_method *each = methods; each < methods + probed_count; each++) {
        const struct site *site = site_at(each->module, each->method);
        each->is_line = site->kind == SITE_LINE;
        each->il_offset = site->il_offset;
    }
    unreached_find(methods, probed_count);
    for (const struct probed_method *each = methods; each < methods + probed_count; each++)
        site_at(each->module, each->method)->may_miss_calls = each->unreached;
    buffer_free(&probed);
    return failure;
}

uint32_t site_table_count(void)
{
    return count;
}

bool site_table_found_file(void)
{
    return found_file;
}

void site_table_write_notes(void)
{
    pthread_mutex_lock(&lock);
    client_write_notes(probing_client, &notes);
    pthread_mutex_unlock(&lock);
}

static bool free_latencies(void *latencies, void *context)
{
    (void)context;
    free(latencies);
    return true;
}

void site_table_clear(void)
{
    while (count > 0)
        site_free(watching.sites[--count]);
    idmap_sweep(&latencies_by_name, free_latencies, NULL);
    idmap_free(&latencies_by_name);
    idmap_free(&by_method);
    buffer_free(&notes);
    found_file = wants_shared_step = false;
}
