#include "cli/eventpipe/import/imported.h"

#include "cli/support/memory.h"
#include "shared/naming/runtime_names.h"

static uint32_t define_thread(struct recorded_process *process, uint32_t tid, const char *name)
{
    /* The agent may have recorded this thread already, with its real name. */
    for (size_t i = process->is_from_trace ? 0 : arrlenu(process->threads); i-- > 0;) {
        if (process->threads[i].tid == tid)
            return (uint32_t)i + 1;
    }
    arrput(process->threads,
           ((struct recorded_thread){tid, name ? xstrdup(name) : xformat("thread %u", tid)}));
    return (uint32_t)arrlenu(process->threads);
}

struct imported_thread *imported_thread(struct imported *into, uint32_t tid, const char *name)
{
    struct imported_thread *thread = idmap_get_pointer(&into->threads, idmap_pair(1, tid));
    if (!thread) {
        thread = xcalloc(1, sizeof(*thread));
        thread->id = tid ? define_thread(&into->process, tid, name) : 0;
        must(idmap_put_pointer(&into->threads, idmap_pair(1, tid), thread));
    }
    return thread;
}

uint32_t imported_name(struct imported *into, const char *name)
{
    uint32_t id = shget(into->names, name);
    if (!id && *name) {
        char *kept = xstrdup(name);
        arrput(into->process.events.names, kept);
        id = (uint32_t)arrlenu(into->process.events.names);
        shput(into->names, kept, id);
    }
    return id;
}

uint32_t imported_own_name(struct imported *into, char *name)
{
    uint32_t id = name ? imported_name(into, name) : 0;
    free(name);
    return id;
}

uint32_t imported_type_name(const struct import_context *context, const char *field)
{
    struct buffer name = {0};
    name_respell(span_of_string(payload_text(context->payload, field)), (struct span){0}, &name);
    return imported_own_name(context->into, buffer_take(&name));
}

bool imported_keeps(const struct imported *into, uint64_t time)
{
    uint64_t start = into->shared->start_time;
    return time_filter_has(into->shared->times, time > start ? time - start : 0);
}

void imported_add_in_class(struct imported *into, struct recorded_aggregate aggregate,
                           uint32_t size_class)
{
    /*
     * A sum keeps only its first event's time, so we merge only events that the time filter treats
     * alike.
     */
    uint64_t slice = into->shared->times->slice;
    uint64_t start = into->shared->start_time;
    const uint64_t fields[] = {
        idmap_pair(aggregate.kind, aggregate.thread), idmap_pair(aggregate.peer, aggregate.node),
        idmap_pair(aggregate.subject, aggregate.other),
        idmap_pair(size_class, imported_keeps(into, aggregate.time)),
        slice && aggregate.time > start ? (aggregate.time - start) / slice : 0};
    uint64_t key = hash_bytes(0, fields, sizeof(fields)) | 1;
    uint64_t id = idmap_get(&into->aggregates, key);
    struct recorded_aggregate **all = &into->process.events.aggregates;
    if (!id) {
        aggregate.largest = aggregate.amount;
        arrput(*all, aggregate);
        must(idmap_put(&into->aggregates, key, arrlenu(*all)));
        return;
    }
    struct recorded_aggregate *sum = &(*all)[id - 1];
    sum->count += aggregate.count;
    sum->amount += aggregate.amount;
    sum->largest = aggregate.amount > sum->largest ? aggregate.amount : sum->largest;
}

void imported_add(struct imported *into, struct recorded_aggregate aggregate)
{
    imported_add_in_class(into, aggregate, aggregate.detail);
}

struct recorded_aggregate aggregate_of(const struct import_context *context,
                                       enum aggregate_kind kind)
{
    return (struct recorded_aggregate){
        .kind = kind, .thread = context->thread->id, .time = context->event->time, .count = 1};
}

static bool free_thread(void *value, void *context)
{
    struct imported_thread *thread = value;
    (void)context;
    arrfree(thread->thrown);
    arrfree(thread->blocks);
    free(thread->steps);
    free(thread);
    return true;
}

static bool free_list(void *value, void *context)
{
    uint32_t *list = value;
    (void)context;
    arrfree(list);
    return true;
}

void imported_free(struct imported *into)
{
    idmap_sweep(&into->threads, free_thread, NULL);
    idmap_sweep(&into->slowest, free_list, NULL);
    struct idmap *maps[] = {&into->threads,        &into->aggregates,      &into->event_names,
                            &into->slowest,        &into->modules,         &into->unnamed_code,
                            &into->message_counts, &into->children,        &into->stack_nodes,
                            &into->precompiled,    &into->started_threads, &into->listed_threads,
                            &into->owner_numbers};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        idmap_free(maps[i]);
    arrfree(into->owners);
    shfree(into->names);
    shfree(into->code);
    free(into);
}
