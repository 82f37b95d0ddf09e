#include "cli/input/part_merger.h"

#include "cli/support/memory.h"

#include <inttypes.h>

/* For each of the part's ids, the whole's. Zero stays zero. */
struct ids {
    uint32_t *threads, *modules, *documents, *code, *nodes, *names;
};

/* Takes the key. True if it is new, and then the id is the one after `count`. */
static bool find_definition(struct part_merger *merger, char *key, size_t count, uint32_t *id)
{
    if (!merger->entries)
        sh_new_arena(merger->entries);
    *id = shget(merger->entries, key);
    bool is_new = !*id;
    if (is_new) {
        *id = (uint32_t)count + 1;
        shput(merger->entries, key, *id);
    }
    free(key);
    return is_new;
}

static uint32_t *new_ids(size_t count)
{
    return xcalloc(count + 1, sizeof(uint32_t));
}

#define MOVE(from, array) (arrput(array, from), memset(&(from), 0, sizeof(from)))

static uint32_t *join_texts(struct part_merger *merger, char kind, char ***whole, char **part)
{
    uint32_t *ids = new_ids(arrlenu(part));
    for (size_t i = 0; i < arrlenu(part); i++) {
        if (find_definition(merger, xformat("%c%s", kind, part[i]), arrlenu(*whole), &ids[i + 1]))
            MOVE(part[i], *whole);
    }
    return ids;
}

static uint32_t *join_threads(struct part_merger *merger, struct recorded_process *whole,
                              struct recorded_process *part)
{
    uint32_t *ids = new_ids(arrlenu(part->threads));
    for (size_t i = 0; i < arrlenu(part->threads); i++) {
        struct recorded_thread *thread = &part->threads[i];
        if (find_definition(merger, xformat("t%u %s", thread->tid, thread->name),
                            arrlenu(whole->threads), &ids[i + 1]))
            MOVE(*thread, whole->threads);
    }
    return ids;
}

static uint32_t *join_modules(struct part_merger *merger, struct recorded_process *whole,
                              struct recorded_process *part)
{
    uint32_t *ids = new_ids(arrlenu(part->modules));
    for (size_t i = 0; i < arrlenu(part->modules); i++) {
        struct recorded_module *module = &part->modules[i];
        uint64_t build = hash_bytes(0, module->pdb_id.data, module->pdb_id.size);
        if (find_definition(merger, xformat("m%" PRIx64 " %s", build, module->path),
                            arrlenu(whole->modules), &ids[i + 1]))
            MOVE(*module, whole->modules);
    }
    return ids;
}

static int compare_symbols(const void *a, const void *b)
{
    return COMPARE(((const struct recorded_symbol *)a)->offset,
                   ((const struct recorded_symbol *)b)->offset);
}

/* Each part has only the symbols that its own samples needed. */
static void join_symbols(struct recorded_code *whole, struct recorded_code *part)
{
    struct recorded_symbol *added = NULL;
    for (size_t i = 0; i < arrlenu(part->symbols); i++) {
        const struct recorded_symbol *known = code_symbol_at(whole, part->symbols[i].offset);
        if (!known || known->offset != part->symbols[i].offset)
            MOVE(part->symbols[i], added);
    }
    for (size_t i = 0; i < arrlenu(added); i++)
        arrput(whole->symbols, added[i]);
    if (added)
        ARRAY_SORT(whole->symbols, compare_symbols);
    arrfree(added);
}

static uint32_t *join_code(struct part_merger *merger, struct recorded_process *whole,
                           struct recorded_process *part, const struct ids *ids)
{
    uint32_t *joined = new_ids(arrlenu(part->code));
    for (size_t i = 0; i < arrlenu(part->code); i++) {
        struct recorded_code *code = &part->code[i];
        code->module = ids->modules[code->module];
        for (size_t n = 0; n < arrlenu(code->lines); n++)
            code->lines[n].document = ids->documents[code->lines[n].document];
        char *key = xformat("c%u %u %" PRIx64 " %" PRIx64 " %s", code->kind, code->module,
                            code->address, code->load_time, code->name);
        if (find_definition(merger, key, arrlenu(whole->code), &joined[i + 1])) {
            MOVE(*code, whole->code);
            continue;
        }
        struct recorded_code *known = &whole->code[joined[i + 1] - 1];
        known->unload_time = code->unload_time;
        join_symbols(known, code);
        if (!known->lines) {
            known->lines = code->lines;
            code->lines = NULL;
        }
    }
    return joined;
}

static uint32_t *join_nodes(struct part_merger *merger, struct recorded_process *whole,
                            const struct recorded_process *part, const uint32_t *code)
{
    uint32_t *ids = new_ids(arrlenu(part->nodes));
    for (size_t i = 0; i < arrlenu(part->nodes); i++) {
        struct recorded_node node = {ids[part->nodes[i].parent], code[part->nodes[i].code],
                                     part->nodes[i].offset, part->nodes[i].depth};
        uint64_t place = idmap_get(&merger->places, idmap_pair(node.code, node.offset));
        if (!place)
            must(idmap_put(&merger->places, idmap_pair(node.code, node.offset),
                           place = merger->places.count + 1));
        uint64_t key = idmap_pair(node.parent, (uint32_t)place);
        if (!idmap_get(&merger->nodes, key)) {
            arrput(whole->nodes, node);
            must(idmap_put(&merger->nodes, key, arrlenu(whole->nodes)));
        }
        ids[i + 1] = (uint32_t)idmap_get(&merger->nodes, key);
    }
    return ids;
}

static void join_samples(struct sample_series *whole, const struct sample_series *part,
                         const struct ids *ids)
{
    if (part->period) {
        whole->hz_asked = part->hz_asked;
        whole->period = part->period;
    }
    whole->periods_lost += part->periods_lost;
    for (size_t i = 0; i < arrlenu(part->samples); i++) {
        struct recorded_sample sample = part->samples[i];
        sample.thread = ids->threads[sample.thread];
        sample.node = ids->nodes[sample.node];
        arrput(whole->samples, sample);
    }
}

static void join_aggregates(struct recorded_events *whole, const struct recorded_events *part,
                            const struct ids *ids, bool is_first)
{
    for (size_t i = 0; i < arrlenu(part->aggregates); i++) {
        struct recorded_aggregate aggregate = part->aggregates[i];
        aggregate.thread = ids->threads[aggregate.thread];
        aggregate.peer = ids->threads[aggregate.peer];
        aggregate.node = ids->nodes[aggregate.node];
        aggregate.subject = ids->names[aggregate.subject];
        aggregate.other = ids->names[aggregate.other];
        if (is_first || aggregate.kind != AGGREGATE_EARLIER_SURVIVAL)
            arrput(whole->aggregates, aggregate);
    }
}

static void join_callbacks(struct recorded_events *whole, const struct recorded_events *part,
                           const struct ids *ids)
{
    for (size_t i = 0; i < arrlenu(part->callbacks); i++) {
        struct recorded_callback callback = part->callbacks[i];
        callback.thread = ids->threads[callback.thread];
        for (size_t n = 0; n < MAX_CALLBACK_ARGUMENTS; n++) {
            enum argument_type type = callback_types[callback.slot].parameters[n].type;
            if (type == ARGUMENT_NAME || type == ARGUMENT_THREAD)
                callback.arguments[n] =
                    (type == ARGUMENT_NAME ? ids->names : ids->threads)[callback.arguments[n]];
        }
        arrput(whole->callbacks, callback);
    }
}

static void join_collections(struct recorded_process *whole, const struct recorded_process *part,
                             const struct ids *ids)
{
    for (size_t i = 0; i < arrlenu(part->events.collections); i++) {
        struct recorded_collection collection = part->events.collections[i];
        collection.thread = ids->threads[collection.thread];
        collection.node = ids->nodes[collection.node];
        arrput(whole->events.collections, collection);
    }
    for (size_t i = 0; i < arrlenu(part->events.suspensions); i++)
        arrput(whole->events.suspensions, part->events.suspensions[i]);
    for (size_t i = 0; i < COUNT_OF(whole->heap.collections); i++)
        whole->heap.collections[i] += part->heap.collections[i];
    whole->heap.paused += part->heap.paused;
    whole->heap.bytes = part->heap.bytes ? part->heap.bytes : whole->heap.bytes;
}

static void take_identity(struct recorded_process *whole, struct recorded_process *part)
{
    *whole = (struct recorded_process){.pid = part->pid,
                                       .command = part->command,
                                       .executable = part->executable,
                                       .runtime_version = part->runtime_version,
                                       .first = part->first,
                                       .resumes = whole->resumes,
                                       .series_key = part->series_key,
                                       .events.collectors = part->events.collectors};
    part->command = part->executable = part->runtime_version = NULL;
    part->events.collectors = NULL;
}

void part_merger_add(struct part_merger *merger, struct recorded_process *whole,
                     struct recorded_process *part)
{
    bool is_first = !whole->command;
    if (is_first)
        take_identity(whole, part);
    whole->part = part->part;
    whole->last = part->last;
    whole->ended = part->ended;
    whole->exited = part->exited;
    whole->goes_on = part->goes_on;
    whole->events.lost += part->events.lost;
    free(join_texts(merger, '!', &whole->notes, part->notes));

    struct ids ids = {.threads = join_threads(merger, whole, part),
                      .modules = join_modules(merger, whole, part),
                      .documents = join_texts(merger, 'd', &whole->documents, part->documents),
                      .names = join_texts(merger, 'n', &whole->events.names, part->events.names)};
    ids.code = join_code(merger, whole, part, &ids);
    ids.nodes = join_nodes(merger, whole, part, ids.code);
    join_samples(&whole->cpu, &part->cpu, &ids);
    join_samples(&whole->wall, &part->wall, &ids);
    join_aggregates(&whole->events, &part->events, &ids, is_first);
    join_callbacks(&whole->events, &part->events, &ids);
    join_collections(whole, part, &ids);
    uint32_t *const lists[] = {ids.threads, ids.modules, ids.documents,
                               ids.code,    ids.nodes,   ids.names};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        free(lists[i]);
}

void part_merger_free(struct part_merger *merger)
{
    shfree(merger->entries);
    idmap_free(&merger->places);
    idmap_free(&merger->nodes);
}
