#include "cli/input/part_merger.h"

#include "cli/recording/event_lists.h"
#include "cli/support/memory.h"

#include <inttypes.h>

/* For each kind of definition, an array from the part's ids to the whole's. Zero stays zero. */
struct ids {
    uint32_t *of[DEFINITION_KINDS];
};

static uint32_t id_in_whole(void *context, enum definition_kind kind, uint32_t id)
{
    const struct ids *ids = context;
    return ids->of[kind][id];
}

/* Finds the id for a key, and frees the key. If it is new, returns true and the id `count` + 1. */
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

static void renumber_code(struct recorded_code *code, const struct ids *ids)
{
    const uint32_t *modules = ids->of[DEFINITION_MODULE];
    const uint32_t *documents = ids->of[DEFINITION_DOCUMENT];
    code->module = modules[code->module];
    for (size_t i = 0; i < arrlenu(code->lines); i++)
        code->lines[i].document = documents[code->lines[i].document];
}

static uint32_t *join_code(struct part_merger *merger, struct recorded_process *whole,
                           struct recorded_process *part, const struct ids *ids)
{
    uint32_t *joined = new_ids(arrlenu(part->code));
    for (size_t i = 0; i < arrlenu(part->code); i++) {
        struct recorded_code *code = &part->code[i];
        renumber_code(code, ids);
        char *key = xformat("c%u %u %u %" PRIx64 " %" PRIx64 " %s", code->kind, code->module,
                            code->token, code->address, code->load_time, code->name);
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

/* There can be a set for every sample, so we find equal ones by a hash and not by text. */
static uint32_t *join_label_sets(struct part_merger *merger, struct recorded_process *whole,
                                 const struct recorded_process *part, const uint32_t *names)
{
    uint32_t *joined = new_ids(arrlenu(part->label_sets));
    for (size_t i = 0; i < arrlenu(part->label_sets); i++) {
        struct recorded_labels set = part->label_sets[i];
        set.route = names[set.route];
        uint64_t key = hash_bytes(hash_u64(set.route), &set.ids, sizeof(set.ids)) | 1;
        set.id = (uint32_t)idmap_get(&merger->label_sets, key);
        if (!set.id || memcmp(&set, &whole->label_sets[set.id - 1], sizeof(set)) != 0) {
            set.id = (uint32_t)arrlenu(whole->label_sets) + 1;
            arrput(whole->label_sets, set);
            must(idmap_put(&merger->label_sets, key, set.id));
        }
        joined[i + 1] = set.id;
    }
    return joined;
}

static void join_rates(struct sample_series *whole, const struct sample_series *part)
{
    if (part->period) {
        whole->hz_asked = part->hz_asked;
        whole->period = part->period;
    }
    whole->periods_lost += part->periods_lost;
}

static void join_heap_summaries(struct heap_summary *whole, const struct heap_summary *part)
{
    for (size_t i = 0; i < COUNT_OF(whole->collections); i++)
        whole->collections[i] += part->collections[i];
    whole->paused += part->paused;
    whole->bytes = part->bytes ? part->bytes : whole->bytes;
}

/* Each part lists the objects that survive from earlier parts, and the whole has those already. */
static void drop_earlier_survivors(struct recorded_events *events)
{
    size_t kept = 0;
    for (size_t i = 0; i < arrlenu(events->aggregates); i++) {
        if (!aggregate_is_earlier_survival(events->aggregates[i].kind))
            events->aggregates[kept++] = events->aggregates[i];
    }
    if (events->aggregates)
        arrsetlen(events->aggregates, kept);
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
    if (whole->command)
        drop_earlier_survivors(&part->events);
    else
        take_identity(whole, part);
    whole->part = part->part;
    whole->last = part->last;
    whole->ended = part->ended;
    whole->exited = part->exited;
    whole->goes_on = part->goes_on;
    whole->async_facts |= part->async_facts;
    whole->events.lost += part->events.lost;
    join_rates(&whole->cpu, &part->cpu);
    join_rates(&whole->wall, &part->wall);
    join_heap_summaries(&whole->heap, &part->heap);
    free(join_texts(merger, '!', &whole->notes, part->notes));

    struct ids ids = {0};
    ids.of[DEFINITION_THREAD] = join_threads(merger, whole, part);
    ids.of[DEFINITION_MODULE] = join_modules(merger, whole, part);
    ids.of[DEFINITION_DOCUMENT] = join_texts(merger, 'd', &whole->documents, part->documents);
    ids.of[DEFINITION_CODE] = join_code(merger, whole, part, &ids);
    ids.of[DEFINITION_NAME] = join_texts(merger, 'n', &whole->events.names, part->events.names);
    ids.of[DEFINITION_LABEL_SET] = join_label_sets(merger, whole, part, ids.of[DEFINITION_NAME]);
    ids.of[DEFINITION_NODE] = join_nodes(merger, whole, part, ids.of[DEFINITION_CODE]);
    event_lists_map_ids(part, id_in_whole, &ids);
    event_lists_append(whole, part);
    for (size_t kind = 0; kind < DEFINITION_KINDS; kind++)
        free(ids.of[kind]);
}

void part_merger_free(struct part_merger *merger)
{
    shfree(merger->entries);
    idmap_free(&merger->places);
    idmap_free(&merger->nodes);
    idmap_free(&merger->label_sets);
}
