#include "agent/collectors/watch/site_table.h"

#include "agent/collectors/watch/fsharp_tasks.h"
#include "agent/collectors/watch/latencies.h"
#include "agent/collectors/watch/lines.h"
#include "agent/collectors/watch/probes.h"
#include "agent/collectors/watch/site_il.h"
#include "agent/collectors/watch/watcher.h"
#include "agent/probes/unreached.h"
#include "shared/image/state_machine.h"

#include <pthread.h>
#include <stdlib.h>

enum { MAX_NOTES_SIZE = 2000 };

/* One lock serves all clients, since no probe takes it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Overloads share their figures, and so do an async method and its step. */
static struct latencies *latencies_for(struct site_table *table, struct span name)
{
    uint64_t key = hash_bytes(0, name.data, name.size) | 1;
    struct latencies *latencies = idmap_get_pointer(&table->latencies_by_name, key);
    if (!latencies && (latencies = calloc(1, sizeof(*latencies))) &&
        !idmap_put_pointer(&table->latencies_by_name, key, latencies)) {
        free(latencies);
        return NULL;
    }
    return latencies;
}

static bool returns_task(const struct site *site)
{
    struct metadata_type type = metadata_any_type(
        &site->module->metadata,
        signature_peek_type(buffer_span(&site->variables[VARIABLE_RESULT].type)).token);
    return span_is(type.namespace, "System.Threading.Tasks") &&
           (span_is(type.name, "Task") || span_is(type.name, "Task`1") ||
            span_starts_with(type.name, "ValueTask"));
}

static void add_notes(const struct site *site, struct buffer *notes)
{
    size_t size = notes->size;
    if (size > MAX_NOTES_SIZE)
        return;
    if (site->kind == SITE_METHOD && !site->can_suspend && returns_task(site))
        buffer_add_format(notes,
                          "%s returns a task without awaiting it, so its duration ends at the "
                          "return. Watch the async method that it calls for the whole operation.",
                          buffer_text(&site->name));
    if (site->kind == SITE_LINE && site->line != site->watcher->request.line)
        buffer_add_format(notes, "No statement starts on that line, so the probe is on line %u.",
                          site->line);
    if (notes->size > size)
        buffer_add_byte(notes, 0);
}

/* One pass over a module, for one client. */
struct selection {
    struct watcher *watcher;
    struct method_list *list;
};

static void refuse(const struct selection *selection, const struct module *module,
                   mdMethodDef method, const char *reason)
{
    refusals_add(&selection->watcher->sites.refusals, module, method, reason);
}

/* Takes ownership of the site. */
static bool add(const struct selection *selection, struct site *site)
{
    struct site_table *table = &selection->watcher->sites;
    bool only_stats = selection->watcher->request.only_stats;
    uint64_t key = method_key(site->module, site->method);
    site->watcher = selection->watcher;
    pthread_mutex_lock(&lock);
    bool is_new = !idmap_get(&table->by_method, key);
    bool has_room = table->count < MAX_SITES;
    site->latencies =
        only_stats && has_room ? latencies_for(table, buffer_span(&site->name)) : NULL;
    bool added = is_new && has_room && (site->latencies || !only_stats) &&
                 idmap_put_pointer(&table->by_method, key, site);
    if (added) {
        site->cookie = probe_cookie(site, table->count);
        table->each[table->count] = site;
        table->count++;
        add_notes(site, &table->notes);
    }
    pthread_mutex_unlock(&lock);
    if (added)
        rejit_want(selection->list, site->module, site->method);
    else if (is_new)
        refuse(selection, site->module, site->method,
               has_room ? OUT_OF_MEMORY : "too many are watched already. Use a narrower pattern");
    if (!added)
        site_free(site);
    return added;
}

/* `line` and `stub` are NULL for a whole method. Returns NULL, and adds a refusal, on failure. */
static struct site *make(const struct selection *selection, const struct module *module,
                         mdMethodDef method, const struct found_line *line, const struct site *stub)
{
    if (!rejit_can_probe(module, method, !line, &selection->watcher->sites.refusals))
        return NULL;
    struct rewriter rewriter;
    rewriter_open(&rewriter, module, method);
    struct site *site = line   ? site_of_line(&rewriter, line)
                        : stub ? site_of_step(&rewriter, stub)
                               : site_of_method(&rewriter);
    rewriter_close(&rewriter);
    if (!rewriter.failure)
        return site;
    refuse(selection, module, method, rewriter.failure);
    site_free(site);
    return NULL;
}

static void add_shared_step(const struct selection *selection, const struct module *module)
{
    mdMethodDef method = module->collectible ? 0 : fsharp_task_step(module);
    if (!method)
        return;
    struct rewriter rewriter;
    rewriter_open(&rewriter, module, method);
    struct site *site = site_of_shared_step(&rewriter);
    rewriter_close(&rewriter);
    if (rewriter.failure) {
        refuse(selection, module, method, rewriter.failure);
        site_free(site);
    } else {
        add(selection, site);
    }
}

static void visit_for_shared_step(struct module *module, void *selection)
{
    add_shared_step(selection, module);
}

/* An async method's step is added first, so that no call can start whose end would be missed. */
static void add_with_step(struct selection *selection, struct site *site)
{
    if (!site)
        return;
    struct watcher *watcher = selection->watcher;
    bool is_async = site->kind == SITE_ASYNC && !site->task_starts.size;
    struct site *step = is_async ? make(selection, site->module,
                                        site_step_of(site->module, site->method), NULL, site)
                                 : NULL;
    struct buffer why = {0};
    bool sound = !is_async || step;
    if (sound && !site_bind(site, step, &watcher->condition, &why)) {
        refuse(selection, site->module, site->method, buffer_text(&why));
        site_free(step);
        sound = false;
    }
    buffer_free(&why);
    if (sound && site->task_starts.size &&
        !atomic_exchange(&watcher->sites.wants_shared_step, true))
        modules_each(visit_for_shared_step, selection);
    if (sound && (!step || add(selection, step)))
        add(selection, site);
    else
        site_free(site);
}

static void add_line(const struct found_line *line, void *selection)
{
    add_with_step(selection, make(selection, line->module, line->method, line, NULL));
}

static void select_sites(void *context, const struct module *module, struct method_list *list)
{
    struct selection selection = {context, list};
    const struct watch_request *request = &selection.watcher->request;
    struct site_table *table = &selection.watcher->sites;
    if (request->line) {
        table->found_file |=
            lines_find(module, request->target, (uint32_t)request->line, add_line, &selection);
        return;
    }
    if (table->wants_shared_step)
        add_shared_step(&selection, module);
    const struct metadata *metadata = &module->metadata;
    struct buffer name = {0};
    for (uint32_t row = 1; row <= metadata->tables[TABLE_METHOD_DEF].count; row++) {
        mdMethodDef method = TABLE_METHOD_DEF << 24 | row;
        if (method_filter_selects(&table->filter, module, method, &name) &&
            !type_is_state_machine(metadata, metadata_method_owner(metadata, method)))
            add_with_step(&selection, make(&selection, module, method, NULL, NULL));
    }
    buffer_free(&name);
}

static struct site *site_at(const struct watcher *watcher, const struct module *module,
                            mdMethodDef method)
{
    pthread_mutex_lock(&lock);
    struct site *site = idmap_get_pointer(&watcher->sites.by_method, method_key(module, method));
    pthread_mutex_unlock(&lock);
    return site;
}

static void plan(void *watcher, struct rewriter *rewriter)
{
    site_plan(site_at(watcher, rewriter->module, rewriter->token), rewriter);
}

const char *site_table_start(struct watcher *watcher, struct client *client)
{
    struct site_table *table = &watcher->sites;
    table->prober = (struct prober){.select = select_sites,
                                    .plan = plan,
                                    .context = watcher,
                                    .refusals = &table->refusals,
                                    .uses_pdbs = watcher->request.line};
    struct buffer probed = {0};
    const char *failure = rejit_start(&table->prober, &probed);
    struct probed_method *methods = (void *)probed.data;
    size_t probed_count = probed.size / sizeof(*methods);
    for (struct probed_method *each = methods; each < methods + probed_count; each++) {
        const struct site *site = site_at(watcher, each->module, each->method);
        each->is_line = site->kind == SITE_LINE;
        each->il_offset = site->il_offset;
    }
    unreached_find(client, methods, probed_count);
    for (const struct probed_method *each = methods; each < methods + probed_count; each++)
        site_at(watcher, each->module, each->method)->may_miss_calls = each->unreached;
    buffer_free(&probed);
    return failure;
}

void site_table_write_notes(struct site_table *table, struct client *client)
{
    pthread_mutex_lock(&lock);
    client_write_notes(client, &table->notes);
    pthread_mutex_unlock(&lock);
}

static bool free_latencies(void *latencies, void *context)
{
    (void)context;
    free(latencies);
    return true;
}

void site_table_free(struct site_table *table)
{
    for (uint32_t i = 0; i < table->count; i++)
        site_free(table->each[i]);
    idmap_sweep(&table->latencies_by_name, free_latencies, NULL);
    idmap_free(&table->latencies_by_name);
    idmap_free(&table->by_method);
    buffer_free(&table->notes);
    method_filter_free(&table->filter);
    refusals_free(&table->refusals);
}
